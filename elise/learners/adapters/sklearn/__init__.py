"""scikit-learn's classifiers, and those built like them, as learners."""
