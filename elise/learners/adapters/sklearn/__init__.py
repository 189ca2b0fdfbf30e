"""scikit-learn's classifiers, and those built like them, as learners.

These details add to docs/models.md.

Classes
- Three or more are numbered as they appear. The 0 and 1 inside `OneVsRestClassifier` and its like
  are the wrapper's own.
- Names are translated in `class_weight`, `pos_label`, `constant`, `outlier_label` and
  `sampling_strategy`. If neither of two classes is called 0 or 1, those numbers mean the negative
  and the positive class.
- A scoring function of the user's own, or a scorer that takes classes for amounts, gets the classes
  as they are written. XGBoost always gets numbers. A model whose parts need different labels is
  refused.
- Among a frozen model's classes, True may stand for the positive class, and so may 1 if that class
  sorts last.

Attributes
- A file's raw columns have the types of `pandas.read_csv`. But dates are parsed (to UTC if they
  have offsets and no time zone is set), codes such as 01 stay text, and whole numbers are integers
  even if written 3.0. A frozen model with no transformer gets times in seconds.
- Boosters keep their own categories in a search, a calibration, a threshold, one-against-rest, and
  a vote or stack of boosters. XGBoost has none with `booster="gblinear"` or `tree_method="exact"`.
  Histogram boosting gets target encoding for an attribute with more values than it has bins.
- The 0-or-1 columns are named `name=value`, and all are 0 for a new or missing value. Trees, and
  pipelines with a transformer, get no sparse matrix.
- With `partial_fit`, each value of the stream has its 0-or-1 column from the start. Naive Bayes for
  counts gets such columns too, and never target encoding.
- LightGBM and XGBoost refuse some characters in names, so they see _ for spaces and for []{}<":,

Failed fits
- To tell a want of rows from any other failure, the model is tried on at least 1,000 rows, or on
  `window_examples` if that is fewer. They are made up at first. From 200 labels on, with enough of
  each class, they are the real rows repeated, so collinear columns are an error from then on.
- A search that can score none of its candidates counts as a failed fit.
- The episode's notes have `classes_fitted`, and the model's message in `fit_failed`.
"""
