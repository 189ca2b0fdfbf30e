"""CapyMOA's classifiers as learners. Importing either module starts Java."""
