"""What every layer needs: errors, limits, text, files and the cache."""
