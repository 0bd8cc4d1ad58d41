"""What users write: the audit file, data files, hooks and tables."""
