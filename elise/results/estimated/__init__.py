"""The reading `estimated`: a run's metrics, with the labels that are still out drawn from a model.

`view.OwnersView` holds all that it may know. `classes` draws the rest, and `scores` scores them.
"""
