"""Comparing methods: paired differences, ranks and significance tests."""
