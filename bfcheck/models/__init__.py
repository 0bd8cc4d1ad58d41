"""What a model offers to the rest of bfcheck, and Stan programs as such models."""
