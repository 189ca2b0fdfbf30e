"""What the labels that are still out will be, and so how a model is doing now.

Everything takes plain arrays and one `as_of`, and nothing later than `as_of` changes a result.

- `log.Log` holds the rows, in order of time. `log.known_at(log, as_of)` says what is known of them.
- `horizon.fit_horizon` fits the horizon, where the user gives none. It rests on `survival`, as a
  strategy's estimate of latency does.
- `model.fit_pending(log, as_of, window)` returns a `Pending`, or raises `TooLittleHistory`. For any
  rows it gives each class's `prior`, its chance of `silence` at the row's age, its `posterior`,
  and a `draw` of classes that carries the uncertainty. Its `pace` says whether labels have become
  slower or stopped.
- `estimates.estimate_windows(log, decisions, as_of, window)` returns `Estimates`: an `Estimate` for
  each window, segment and metric, the `record` of the self-check, the `pace`, the `reason` if there
  are only bounds, and `worsening(metric)`. It looks for a stall of a part of the labels
  (`arrivals`, `stalls`), and allows for one (`forecast`). The model alone does not.
- `measures.Decisions` holds what the model decided, and at what cost.

The model is in `delays`, `clock`, `pauses` and `batches` (when a label comes), `labels` (what it
is), `drift` (how both may change), `clumps` (how much the reports say), `likelihood` and
`posterior`. `contrast` puts them together.
"""
