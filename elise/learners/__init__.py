"""The learner protocol, the built-in learners and adapters.

ELISE looks for a learner's optional methods and attributes once, after `start`; only `incremental`
is read before it. A name that holds another kind of thing, such as `self.counts = {}`, is the
learner's own and is ignored. Two likely slips are refused: a `form` that is any other text, and
data that hides an inherited `start`, `observe` or `can_classify`.

A learner with `observe` gets one time step at a time. With an episode on every label, a summary
keeps only the `notes` that differ from those before.
"""
