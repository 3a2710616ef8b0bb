"""Figures, HTML and methods text, from result objects."""
