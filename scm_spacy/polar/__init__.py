"""Place words, sentences and groups on axes in an embedding space (Fraser et al. 2021)."""
