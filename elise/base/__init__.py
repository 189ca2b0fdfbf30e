"""The SQLite example base: schema, writing and reading.

A run is stored whole or not at all. tests/faults/ holds these to real processes and files:

- Ctrl-C: finished runs are stored, and the exit status is 130.
- SIGKILL: runs not yet committed are lost, and a sweep plays them again.
- A full disk: an error; earlier runs are unchanged.
- A read-only folder: the base can be read; writing is refused before anything is played.
- Two commands writing: they take turns, waiting up to 15 minutes.
- A reader during a write: it sees the finished runs, and neither waits for the other.
- A newer format, a cut-off base, another program's database: refused, and left as it is.
"""
