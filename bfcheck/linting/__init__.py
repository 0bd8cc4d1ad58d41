"""The checks that need no simulation study: measurements of each model, and rules on them."""
