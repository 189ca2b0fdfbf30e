"""The learner protocol, the built-in learners and adapters."""
