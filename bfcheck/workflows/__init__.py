"""What each command does, from a loaded audit to a result."""
