"""The forms that a scenario's [stream] table can take."""
