"""Opening a base file, and adding finished runs to it."""
