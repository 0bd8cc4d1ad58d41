"""Results as text and pictures. A report shows a record and decides nothing."""
