"""The order of the stages, and where each runs. Only this package knows dask."""
