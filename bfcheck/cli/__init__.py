"""One module for each command: arguments and exit codes. Heavy imports are lazy."""
