"""Reading stored runs, for commands, reports and statistics."""
