"""Reading, rewriting and running Stan programs."""
