"""From a scenario to its stored runs: variants, what is missing, playing and collecting.

A list may supply a key that a table needs, and a key inside a swept table holds for each of them.
Two lists cannot set one key. `false` removes a setting, but is an ordinary value for a setting that
is true or false, and for a learner's own options. To replace a table in a group, remove it first:
`verification = false` with `"verification.low" = 50`.

The settings of every variant are checked before anything is played, and one run of each is built.
Past 100 variants, only enough are built to cover each listed value.

`runs.study` stays the same when lists or `repeats` grow, and changes with any other setting.
Finished runs are stored about twice a second, in the sweep's order unless a slow run has held the
others up for 30 seconds. Several commands may run one sweep on one base: each run is stored once.
"""
