"""Stored runs, the cache that audits share, and their keys. Nothing here is pickled."""
