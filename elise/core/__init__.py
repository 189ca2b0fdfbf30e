"""Errors, time and durations, seeds and limits."""
