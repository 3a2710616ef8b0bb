"""Apply a scorer to every post of the inputs, on threads or on Dask. Start at `runs.py`."""
