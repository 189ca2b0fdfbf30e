"""The SimPy processes, delays and filters."""
