"""Scores of predictions, overall and over time."""
