"""Telling whether two runs are the same: by settings, by the content of files, and by code.

A stored run is reused only if its fingerprint is the same. That covers:

- the settings and the repeat, by value; `repeats` and the other items of a list do not count;
- its place in the study: the study, the keys of the lists, and the names of its own items;
- data, `.names` and universe files, by name and content, so a folder can be moved;
- named code, by the content of its file and of the user's modules that it imports, at any depth,
  and by their values in memory if the calling program has imported or changed them;
- a Python class, instance or function, by its code, state, closure and the globals that it reads;
- a DataFrame, by its cells, columns, types and `attrs`;
- the versions of Python and the libraries, and scikit-learn's configuration;
- ELISE's version, and a digest of the source that plays a run.

All that its code read must be unchanged too: modules, files, SQLite databases, listed folders,
environment variables, and files that an option of the learner names and that it does not write.

A run is played each time if its code starts a program or a thread, connects to a server, lists all
environment variables, or uses a library that opens files unseen. So is one with an object whose
state cannot be read: an open file, a lock, a filled `functools.cache`, or a call of `globals`,
`eval` or `exec`.
"""
