"""Invented vectors, small enough to project by hand."""

import numpy as np
import spacy

# As unit vectors: the warm pole is (.6, 0, .8), the cold one (-.6, 0, .8), and so on.
VECTORS = {
    "kind": (3, 0, 4),
    "rude": (-6, 0, 8),
    "smart": (0.6, 0.8, 0),
    "stupid": (0, -2, 0),
    "nurse": (1, 2, 2),
    "banker": (-2, 2, 1),
    "warm-hearted": (1, 0, 0),
    "the": (0, 1, 0),
}
POLES = {
    "warmth": {"high": ["kind"], "low": ["rude"]},
    "competence": {"high": ["smart"], "low": ["stupid"]},
}
# dir = ((1.2, 0, 0), (.6, 1.8, 0)), so competence = y / 1.8 and warmth = (x - y / 3) / 1.2.
PLACES = {
    "kind": (1 / 2, 0),
    "nurse": (5 / 54, 10 / 27),
    "banker": (-20 / 27, 10 / 27),
    "warm-hearted": (5 / 6, 0),
}


def with_vectors(vectors=VECTORS):
    nlp = spacy.blank("en")
    for word, vector in vectors.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    return nlp
