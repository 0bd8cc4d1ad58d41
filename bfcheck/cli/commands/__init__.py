"""One module for each command, listed in `cli.app`.

A command imports its workflow only when it runs, so that `bfcheck --help` stays quick.
"""
