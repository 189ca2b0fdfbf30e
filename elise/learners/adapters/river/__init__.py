"""River's classifiers as learners.

- Each `seed` that is None is set from the run's seed, and `nominal_attributes` is filled in where
  it is None. A scaler leaves the 0-or-1 keys of nominal values alone.
- A pipeline with a step other than a scaler gets the types of the source's columns. Times are
  seconds, unless it has a function, a `SelectType` or a transformer of the user's own.
- River's forests draw from the sorted names of the columns. Here they draw in the order of the
  columns, so that names decide nothing.
- Three or more classes are numbered as they appear. A sampler's `desired_dist` takes class names.
"""
