"""Sentence encoders, through sentence-transformers."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from scm_spacy.embeddings.base import Array, unit
from scm_spacy.errors import ScmError

_BATCH_TEXTS = 64


class SentenceEncoder:
    """A model by its name on the Hugging Face Hub, or from a folder."""

    contextual = True

    def __init__(self, source: str, name: str | None = None) -> None:
        self.name = name or source
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise ScmError(
                f"{source} is not an installed spaCy pipeline. If it is a sentence encoder, run "
                "`pip install 'scm_spacy[transformers]'`."
            ) from error
        try:
            self.model: Any = SentenceTransformer(source)
        except (OSError, ValueError) as error:
            raise ScmError(
                f"{source} is neither an installed spaCy pipeline nor a sentence encoder that "
                f"could be loaded. Check the name or folder. ({str(error).splitlines()[0]})"
            ) from error

    def __call__(self, texts: Sequence[str]) -> Array:
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        with _ONE_AT_A_TIME:
            encoded = self.model.encode(
                list(distinct) or [""], batch_size=_BATCH_TEXTS, show_progress_bar=False
            )
        vectors = unit(np.asarray(encoded, np.float32))[[distinct[text] for text in texts]]
        vectors[[not any(map(str.isalnum, text)) for text in texts]] = np.nan
        return vectors

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)


# Tokenizers cannot be shared among threads, and torch uses every core in any case.
_ONE_AT_A_TIME = Lock()
