"""Which policy to run, and what it is worth. These details add to docs/advise.md.

- With no learner given, a search over windows or `correct` takes small boosted trees.
- A default list also holds the current choice, but for `own` where costs are set. A current setting
  that no list covers holds for every policy, and a scenario's [sweep] is left aside.
- The stand-in has the default of each setting, moved to the nearest value of any list that was
  given. With costs it has a tuned threshold.
- A policy starves its learner if under 5% of a class's labels come in time for the window, or if it
  has no model by the middle of the log.
- At most a quarter of the rows is given up for the start-up. `never` fits when scoring starts.
- Where the later rows hold fewer than five periods, the blocks of the interval are shorter than a
  period, and the verdict says so.
- At another speed of labels, the wait and the rule start from the recommended ones, with the wait
  shortened in step, and change only for a clear lead.
- Fits that bear on no scored row are skipped. On a cluster, a worker shares fits only with itself.
"""
