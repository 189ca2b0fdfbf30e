"""Comparing methods: paired differences, ranks and significance tests.

Which runs of a base are compared:

- Runs of one scenario go together, even from several commands. But if the latest is a sweep that
  holds something to compare, it is taken alone; `--where scenario=NAME` takes them all.
- Of several scenarios, the latest that holds something to compare is taken, and the rest are named.
  A scenario with a single method is compared with the others on its data set.
- A run that is stored twice counts once, as it was stored last. Replays do not count, nor do
  repeats from before a file was edited.
- Twins with `instant = true` are left out, unless `by` or `where` names `instant`, or nothing else
  varies.
- Runs are paired only if their rows have the same classes and times; their attributes may differ.
  If the methods themselves differ in their data, there is no test.

A file with `induced_drift` or `draws = "pham2021"` is drawn afresh in each repeat, so it counts as
a generated stream. Repeats with identical scores are one observation. On one file, there is no test
of a measure that blocks lack, such as `test_accuracy`, or if fewer than five blocks hold the class
that the metric needs. Where runs start at different rows, ROC AUC and average precision are
adjusted to the common blocks to first order.

Wilcoxon's test is exact for up to 1,000 untied units. Friedman's has the correction for ties, and
Nemenyi's p-values are given only if it is significant. Methods with the same [active] table that
overspent alike are compared as usual, with a note.
"""
