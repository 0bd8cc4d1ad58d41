"""`bfcheck run`: simulate, estimate, store and judge."""
