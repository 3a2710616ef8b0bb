"""One integer for each way in which a term can match."""

from typing import Any

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.scan import Matches


class TermCodes:
    """A code is `(layer * terms + entry) * 2 + negated`."""

    def __init__(self, matcher: Matcher) -> None:
        self.terms = matcher.lexicon.terms
        self._layers = {d: n for n, layer in enumerate(matcher.layers) for d in layer.dimensions}
        width = matcher.poles.shape[1]
        poles = np.zeros((len(matcher.layers), len(self.terms), 2, width), np.int8)
        for number, layer in enumerate(matcher.layers):
            for negated, sign in enumerate((1, -1)):
                poles[number, :, negated][:, layer.dimensions] = (
                    sign * matcher.poles[:, layer.dimensions]
                )
        #: For each code and dimension: 1 if it counts as high, −1 as low, and otherwise 0.
        self.poles = poles.reshape(-1, width)

    def __len__(self) -> int:
        return len(self.poles)

    def of(self, layers: list[Matches]) -> tuple[Array, Array]:
        """Return `first` and the codes, of which text `t` has `first[t]` to `first[t + 1]`."""
        codes = np.concatenate(
            [
                (n * len(self.terms) + found.entries) * 2 + found.negated
                for n, found in enumerate(layers)
            ]
        )
        if len(layers) > 1:
            codes = codes[
                np.argsort(np.concatenate([found.starts for found in layers]), kind="stable")
            ]
        first = np.sum([found.first for found in layers], axis=0)
        return first, codes.astype(np.min_scalar_type(len(self)))

    def in_text(self, layers: list[Matches], text: int) -> tuple[Array, Array, Array]:
        """The codes of one text's matches, and their ranges of words."""
        parts = []
        for n, found in enumerate(layers):
            rows = slice(found.first[text], found.first[text + 1])
            codes = (n * len(self.terms) + found.entries[rows]) * 2 + found.negated[rows]
            parts.append((codes, found.starts[rows], found.ends[rows]))
        codes, starts, ends = map(np.concatenate, zip(*parts, strict=True))
        return codes, starts, ends

    def entries(self, codes: Any) -> Any:
        return codes // 2 % len(self.terms)

    def code(self, entry: int, dimension: int, *, negated: bool) -> int:
        return (self._layers[dimension] * len(self.terms) + entry) * 2 + negated
