"""Runs on a Dask cluster: its back end, and the pieces of the input that its workers read."""
