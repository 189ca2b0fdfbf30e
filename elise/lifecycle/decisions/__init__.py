"""Turning probabilities into decisions."""
