"""Simulations of the tests and the intervals: see docs/methods/inference.md."""
