"""Training on labels that are not yet mature, so that nobody has to choose a waiting time.

The correction replaces the default wait of a one-sided log and of `evaluate`, and uses the log's
horizon. With simulated delays it fits one to the labels so far. Until ten rows of the rarer class
are older than the horizon, it waits for the horizon in a one-sided log, and otherwise takes labels
as they come. A run with `instant = true` is not corrected. With `learner.cut`, the change is sought
among the weighted rows.
"""
