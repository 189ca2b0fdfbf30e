"""From the table that a reader gives to a stream: its times, classes, attributes and leaks."""
