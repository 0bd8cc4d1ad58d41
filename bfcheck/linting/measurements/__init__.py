"""What lint measures by running each model."""
