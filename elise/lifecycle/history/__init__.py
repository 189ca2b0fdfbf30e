"""Attributes that a run makes from the labels that are back so far."""
