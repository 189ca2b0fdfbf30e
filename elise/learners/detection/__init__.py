"""Drift detectors that watch a learner's errors as its labels come."""
