"""Drift detectors that watch a learner's errors as its labels come.

A detector sees the labels that the learner may use: none outside the window, and none before it is
mature. A correction of a provisional label counts as one more label. An alarm has the time of the
label that raised it; between periodic episodes it is acted on at the next check. A reset purges the
earlier labels. With `episodes.every = "never"` and "refit", the model is refitted only on alarms. A
detector that takes a `seed` is given one.
"""
