"""Sweeps, workers, ranks and significance tests."""
