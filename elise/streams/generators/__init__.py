"""Streams that other libraries, or a user, give as pairs of attributes and a class."""
