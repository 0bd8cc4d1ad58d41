"""From p-values to one verdict: the error budget, the outcome and the likely cause."""
