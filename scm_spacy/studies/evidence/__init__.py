"""What lies behind the numbers of a study: its passages, and the terms that were matched."""
