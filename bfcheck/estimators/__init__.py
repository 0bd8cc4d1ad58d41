"""The ways to estimate each model's evidence. `inputs/methods.py` registers them by name."""
