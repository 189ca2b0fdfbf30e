"""The two papers that ELISE reproduces: what to run, and their tables and figures."""
