"""Looking into a base: its runs, one run, one example, and the rules of a tree."""
