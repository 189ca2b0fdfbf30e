"""What `elise inspect` prints."""
