"""Universes: worlds of nominal attributes and probabilistic rules, whose best accuracy is known."""
