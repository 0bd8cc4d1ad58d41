"""Changes correct programs mechanically, and counts what `bf` makes of the changes."""
