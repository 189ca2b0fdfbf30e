"""Learners from other libraries, behind ELISE's protocol."""
