"""`bfcheck run`: the stages of an audit, from the dry runs to its verdict."""
