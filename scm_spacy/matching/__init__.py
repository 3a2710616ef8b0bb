"""Texts to matches and counts: the only definition of a word and of a match."""
