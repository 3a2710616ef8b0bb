"""The ready-trained models: a public encoder, and the few weights that we trained on top of it."""
