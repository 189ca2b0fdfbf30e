"""What runs mean. Each rule is written here once, for the recorder and for every reader."""
