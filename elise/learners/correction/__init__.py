"""Training on labels that are not yet mature, so that nobody has to choose a waiting time."""
