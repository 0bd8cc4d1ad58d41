"""Sets up the simulator that is derived from an audit's programs."""
