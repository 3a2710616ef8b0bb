"""Sentence encoders, through sentence-transformers, which is imported only when one is loaded."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from threading import Lock
from typing import Any

import numpy as np
import regex

from scm_spacy.arrays import Array
from scm_spacy.embeddings.vectors import unit
from scm_spacy.errors import ScmError, listing, missing_extra, warn
from scm_spacy.io.streams import load_from_zip, save_as_zip

_BATCH_TEXTS = 64
_HAS_WORD = regex.compile(r"[\p{L}\p{N}\p{Extended_Pictographic}]")
# Where to cut a long text: after a sentence, or else after a word.
_GAPS = (regex.compile(r"[.!?]\s|\n"), regex.compile(r"\s"))
# Tokenizers cannot be shared among threads, and torch uses every core in any case.
_ONE_AT_A_TIME = Lock()
# The table of missing and unexpected weights that transformers logs.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_REPORT_ROW = re.compile(r"^(\S.*?) *\| ([A-Z]{2,}) *\|", re.MULTILINE)


class SentenceEncoder:
    """A model by its name on the Hugging Face Hub, or from a folder."""

    contextual = True

    def __init__(self, source: str, name: str | None = None) -> None:
        self.name = name or source
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            what = f"{self.name} is not an installed spaCy pipeline. A sentence encoder"
            raise missing_extra(what, "transformers") from error
        try:
            with quietly(self.name):
                self.model: Any = SentenceTransformer(source)
        except (OSError, ValueError) as error:
            raise ScmError(
                f"{source} is neither an installed spaCy pipeline nor a sentence encoder that "
                f"could be loaded. Check the name or folder. ({str(error).splitlines()[0]})"
            ) from error
        _guard_forks()

    def __call__(self, texts: Sequence[str]) -> Array:
        """A text that is too long for the model is read in parts, weighted by their length."""
        with _ONE_AT_A_TIME:
            parts = [self._parts(text) if _HAS_WORD.search(text) else [] for text in texts]
            distinct = list(dict.fromkeys(chain.from_iterable(parts))) or [""]
            encoded = self.model.encode(distinct, batch_size=_BATCH_TEXTS, show_progress_bar=False)
        vector_of = dict(zip(distinct, unit(np.asarray(encoded, np.float32)), strict=True))
        vectors = np.zeros((len(texts), encoded.shape[1]), np.float32)
        for row, own in enumerate(parts):
            vectors[row] = sum(len(part) * vector_of[part] for part in own)
        return unit(vectors)

    def _parts(self, text: str) -> list[str]:
        """Halve a text until each part fits the model."""
        limit = self.model.max_seq_length or np.inf
        # Some models put a prompt before every text.
        read = (self.model.prompts.get(self.model.default_prompt_name) or "") + text
        # A wordpiece holds at least a byte, so most texts need no count.
        if len(read.encode()) + 4 <= limit or len(text) < 2:
            return [text]
        if len(self.model.tokenizer(read, verbose=False)["input_ids"]) <= limit:
            return [text]
        middle = len(text) // 2
        for gap in _GAPS:
            cuts = [found.end() for found in gap.finditer(text, middle // 2, 3 * middle // 2)]
            if cuts:
                middle = min(cuts, key=lambda cut: abs(cut - len(text) // 2))
                break
        return self._parts(text[:middle]) + self._parts(text[middle:])

    def words(self) -> list[str]:
        return []

    def to_bytes(self) -> bytes:
        """The model's folder, as a zip."""
        with quietly(self.name):
            return save_as_zip(lambda folder: self.model.save(folder, create_model_card=False))

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "SentenceEncoder":
        return load_from_zip(data, lambda folder: cls(folder, name))


@cache
def _guard_forks() -> None:
    """A forked process hangs if it uses the threads that torch started in its parent."""
    import torch

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@contextmanager
def quietly(name: str) -> Iterator[None]:
    """Load or save a Hugging Face model without its progress bars and its table of weights.

    Weights that the model `name` lacks become a warning. A download still shows its bar.
    """
    from transformers.utils import logging as their_logging

    missing: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if "LOAD REPORT" not in message:
            return True
        rows = _REPORT_ROW.findall(_COLOUR.sub("", message))
        # Texts are pooled from their wordpieces, so the model's own pooler is never used.
        missing.extend(key for key, status in rows if status == "MISSING" and "pooler" not in key)
        # Any other status is followed by an error, which refers to the report.
        return not rows or any(status not in ("MISSING", "UNEXPECTED") for _, status in rows)

    logger = logging.getLogger("transformers.modeling_utils")
    # Older versions of transformers have no such hook.
    set_hook = getattr(their_logging, "set_tqdm_hook", lambda hook: None)
    earlier = set_hook(lambda tqdm, args, options: tqdm(*args, **options | {"disable": True}))
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
        set_hook(earlier)
    if missing:
        warn(f"{name} lacks weights, which are left random: {listing(missing, 3)}. Check it.")
