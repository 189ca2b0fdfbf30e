"""The example base while a run is going on: labels in flight, and what a learner sees."""
