"""Turning probabilities into decisions, during a run or after it."""
