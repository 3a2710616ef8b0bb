"""The model that gives the probability that a text holds a stereotype.

A short text is read whole, since a joke or a rebuttal takes more than one sentence. A long one is
read in windows of whole sentences, and has the probability of its highest window.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.matching.sentences import Splitter
from scm_spacy.pretrained.model import AdaptedModel
from scm_spacy.pretrained.network import Tokens
from scm_spacy.pretrained.tokenizer import WINDOW, Tokenizer, tidy

LABEL = "stereotype"
#: A text is flagged at or above this probability.
THRESHOLD = 0.5
#: No text of more characters is tried as one window, so that a book is never tokenized whole.
_LONGEST_WHOLE = 20 * WINDOW
#: Sentences share a window up to this many tokens. Among more, one stereotype is often missed.
_PACKED = WINDOW // 2


class Window(NamedTuple):
    text: str
    tokens: Tokens


class Finding(NamedTuple):
    """What the model found in a text."""

    #: NaN for a blank text.
    probability: float
    #: For a flagged text, the sentence of its highest window that is highest when read alone. Each
    #: run of white space in it is one space.
    sentence: str | None = None


class WindowTokenizer(Tokenizer):
    """Makes the inputs for a text. The head reads the output at the first token of each."""

    def __call__(self, text: str) -> list[Window]:
        if not text.strip():
            return []
        if len(text) <= _LONGEST_WHOLE and len(ids := self._tidy_ids(text)) <= WINDOW:
            return [self._window(text, ids)]
        runs: list[tuple[str, list[int]]] = []
        for sentence in sentences_of(text):
            ids = self._tidy_ids(sentence)
            if len(ids) > WINDOW:
                # Its pieces overlap, so that no short claim is only ever read in halves.
                starts = [*range(0, len(ids) - WINDOW, WINDOW * 2 // 3), len(ids) - WINDOW]
                runs += [(sentence, ids[start : start + WINDOW]) for start in starts]
            elif runs and len(runs[-1][1]) + len(ids) <= _PACKED:
                runs[-1] = f"{runs[-1][0]} {sentence}", runs[-1][1] + ids
            else:
                runs.append((sentence, ids))
        return [self._window(*run) for run in runs]

    def _tidy_ids(self, text: str) -> list[int]:
        return self._ids(tidy(f" {text}"))

    def _window(self, text: str, ids: list[int]) -> Window:
        return Window(text, Tokens((self._first, *ids, self._last), pooled=(0,)))


class StereotypeModel(AdaptedModel[WindowTokenizer]):
    """Classifies texts."""

    subject, component, outputs = LABEL, "scm_detector", (LABEL,)
    file, tokenizer = "stereotype.safetensors", WindowTokenizer

    def __call__(self, texts: Sequence[str]) -> Array:
        """The probability of each text, or NaN if it is blank."""
        return self.highest_windows(texts)[0]

    def findings(self, texts: Sequence[str]) -> list[Finding]:
        """The probability of each text, and the sentence that was flagged in it."""
        probabilities, windows = self.highest_windows(texts)
        flagged = {
            row: sentences_of(window.text) or [window.text]
            for row, window in enumerate(windows)
            if window and probabilities[row] >= THRESHOLD
        }
        rivals = [sentence for own in flagged.values() if len(own) > 1 for sentence in own]
        alone = dict(zip(rivals, self(rivals).tolist(), strict=True))
        chosen = {row: max(own, key=lambda x: alone.get(x, 0)) for row, own in flagged.items()}
        return [Finding(p, chosen.get(row)) for row, p in enumerate(probabilities.tolist())]

    def highest_windows(self, texts: Sequence[str]) -> tuple[Array, list[Window | None]]:
        """Each text's probability, and the window that has it."""
        logits = np.full(len(texts), np.nan)
        highest: list[Window | None] = [None] * len(texts)
        if any(map(str.strip, texts)):
            tokenizer, network = self.load()
            windows = [(row, one) for row, text in enumerate(texts) for one in tokenizer(text)]
            outputs = network([window.tokens for _, window in windows])[:, 0]
            for (row, window), logit in zip(windows, outputs, strict=True):
                if highest[row] is None or logit > logits[row]:
                    logits[row], highest[row] = logit, window
        return (1 + np.tanh(logits / 2)) / 2, highest


def sentences_of(text: str) -> list[str]:
    return list(Splitter("sentence")([text]))
