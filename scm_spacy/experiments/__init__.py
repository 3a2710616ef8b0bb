"""Train detectors for a comparison over seeds, or for out-of-fold tags."""
