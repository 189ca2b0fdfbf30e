"""Commands, progress bars and tables in the terminal."""
