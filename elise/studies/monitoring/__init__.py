"""How a model in production is doing now: from a log to estimates, and to plain words."""
