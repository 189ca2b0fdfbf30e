"""The Python interface: run, evaluate, open, and the result that they return."""
