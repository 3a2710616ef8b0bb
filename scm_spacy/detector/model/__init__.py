"""The detector's model. Only `network` and `architecture` import torch."""
