"""Simulate how a classifier does when its labels come late, never, or only on request."""
