"""Streams that are generated: Gaussian blobs, simple shapes, loans and payments.

Each sample of blobs has `centres` blobs for each class, placed uniformly from -10 to 10 in each
attribute. The chance of the first sample falls along a logistic curve with a scale of `drift_width`
rows. For D0 to D2 the two samples never change, and `seed` (by default 0, 1 and 2) decides only the
mixing and, with `draws = "pham2021"`, the latencies.

The other streams are drawn as they are played. Their Bayes rate is integrated numerically, to about
0.02 points: 95.4%, 96.2% and 96.6% for the three patterns of loans, and 99.2%, 99.2% and 99.3% for
payments. Their `best_classes` gives the answer of the best classifier at any place and time.
"""
