"""Turning the lives of examples into rows, curves and scores for the base."""
