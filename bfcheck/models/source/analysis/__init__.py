"""What can be told about a program from its source alone."""
