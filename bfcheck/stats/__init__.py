"""Statistical tests and diagnostics on arrays, which know nothing of Stan or of audits."""
