"""Measures, which turn passages into a numerator and a denominator for each dimension."""
