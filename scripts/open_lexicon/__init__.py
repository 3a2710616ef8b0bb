"""Rebuild the bundled tables, open-v1's predictions and polar-v1, from open-v1's ratings."""
