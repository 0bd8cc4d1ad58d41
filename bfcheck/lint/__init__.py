"""The checks that need no study: rules that turn measurements of each model into findings."""
