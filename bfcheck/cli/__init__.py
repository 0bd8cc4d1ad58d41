"""The command line: it reads arguments, calls a workflow, and publishes the result."""
