"""What users write: the audit file, data files and hooks."""
