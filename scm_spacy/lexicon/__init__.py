"""Load, check, compare and write lexicons."""
