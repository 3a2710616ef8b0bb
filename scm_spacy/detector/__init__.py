"""The stereotype detector: encoder, heads, losses and scoring."""
