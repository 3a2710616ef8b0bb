"""The sheets on which people rate a sample of a study's passages: `blank` ones, and `filled`."""
