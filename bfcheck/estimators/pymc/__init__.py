"""Bridge sampling of PyMC and Bambi models. Only this package imports them."""
