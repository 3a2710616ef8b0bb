"""Counts to scores, intervals and contrasts."""
