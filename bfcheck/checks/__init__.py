"""One module for each family of tests. They give statistics and p-values, and decide nothing."""
