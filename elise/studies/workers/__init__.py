"""Playing runs in other processes, on this machine or on a cluster.

By default a sweep has one worker for each core. It stays in the caller if it has only built-in
parts and takes under 3 seconds, or holds an object that cannot be pickled. Only the caller writes
the base. Local workers end with it, even if it is killed, and share the cores among their
libraries' threads unless `OMP_NUM_THREADS` and the like are set.

A cluster needs no shared disk, and refuses workers with another version or source of ELISE. Workers
may join and leave during a sweep; while there are none, it waits. If a worker's files or
environment variables differ from the caller's, the sweep names them, and does not reuse those runs.
"""
