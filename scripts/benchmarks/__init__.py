"""The benchmark: see docs/methods/speed.md."""
