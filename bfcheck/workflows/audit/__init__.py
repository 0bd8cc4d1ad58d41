"""The simulations of an audit, which other commands make too."""
