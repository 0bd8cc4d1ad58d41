"""The frozen data that passes between stages."""
