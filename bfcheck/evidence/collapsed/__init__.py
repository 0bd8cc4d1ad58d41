"""The numerical parts of importance sampling with normal effects integrated out."""
