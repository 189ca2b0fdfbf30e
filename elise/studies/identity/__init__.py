"""Telling whether two runs are the same: by settings, by the content of files, and by code."""
