"""Statistics on arrays, which know nothing of texts or files."""
