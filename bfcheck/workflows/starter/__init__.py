"""The files that `bfcheck init` writes."""
