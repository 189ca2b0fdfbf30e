"""Finding a drift in classification time, and forgetting what came before it.

Each episode grows a tree on the examples since the latest change, and tests them against their
peers. A change needs `evidence` nats, or half that for a fall in accuracy alone. It is then on
trial against the last change that proved itself: the cut stays at the older one while the longer
memory leads by a standard error, and the trial ends when the shorter leads by ten points and six
standard errors. Slow classes are weighted up by at most 20 times.

Around another learner, `batch.base.examples()` starts at the cut, and `batch.base.sql()` still sees
the whole past. If the learner takes no weights, the quick classes are thinned out instead. An
incremental learner still learns each label as it comes, with no change to the mix, and the cut is
sought after every 20 labels, or 2% of the base if that is more.
"""
