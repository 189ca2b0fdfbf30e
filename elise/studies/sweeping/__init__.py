"""From a scenario to its stored runs: variants, what is missing, playing and collecting."""
