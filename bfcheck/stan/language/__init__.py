"""A Stan program as a tree, its data, and what each expression depends on."""
