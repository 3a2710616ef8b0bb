"""Grow open-v1 from its ratings: see docs/lexicons.md."""
