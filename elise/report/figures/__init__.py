"""The figures of a report. Each is a function of a study that returns a Matplotlib figure."""
