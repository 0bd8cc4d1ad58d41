"""All reading and rewriting of Stan source. Nothing here runs a program."""
