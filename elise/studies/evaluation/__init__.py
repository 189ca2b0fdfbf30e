"""A log replayed with its delays, beside instant labels and baselines."""
