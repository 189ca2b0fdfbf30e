"""Strategies, budget managers, forgetting and simulating."""
