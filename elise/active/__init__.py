"""Strategies, budget managers, forgetting and simulating.

`biqf` buys a label if its utility is in the top `budget` of the last 256, with a correction for
what is unspent. `var-uncertainty` buys if 1 - utility is below a threshold, which moves by 1% at
each decision, and recent spending is within budget. `split` takes one decision in ten by chance.
The paper's figure for uncertainty is the largest probability itself, with low values bought; the
decisions are the same. Every example gets a utility, offered or not.

With periodic episodes, the wrappers look ahead to the episode that will learn the label. In a
window of rows, Forgetting leaves out those that the labels in flight will push out. Labels bought
at the same time for the same arrival are simulated too. `random` ignores both wrappers. Without
true arrival times, every label in flight is expected before the current one. Without a window of
time, the estimate of latency is coarser: the labels back count at their mean, and those out for
longer than that at the longest wait.

`lifetime` multiplies a utility by (the label's time in the window / the longest such time so far)
to that power. It needs a window of time, and true arrival times that vary.

A learner other than `parzen`, or a subclass that overrides how that learns or answers, is fitted
afresh on each changed training set, where `batch.base.sql` is not available. If it has no `counts`,
its probabilities are multiplied by the total count of a scaled Parzen window. While cold, it has
counts of 0 and equal probabilities. For `fuzzy`, unless it sets `uses_weights`, it is fitted twice
on made-up rows, and must answer differently when their weights differ.

A user's parts are copied for each run. Their `context` has `budget`, `window`, `classes` and `rng`.
A strategy with `query` and no `utility` is asked `query(x, view)`. A manager may take
`query(utility, view)`, and its `refused()` is called when `strict_budget` overrules it.
"""
