"""Keep a user's copy of a lexicon under a name."""

from __future__ import annotations

import re
from dataclasses import replace

from scm_spacy.lexicon.loading import LexiconInput, load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.lexicon.scale import ScaleInput
from scm_spacy.lexicon.store import save_named


def install_lexicon(
    lexicon: LexiconInput,
    *,
    name: str | None = None,
    scale: ScaleInput | None = None,
    language: str | None = None,
    force: bool = False,
) -> Lexicon:
    """Save a lexicon in the user's data folder, so that its name loads it from now on.

    A different lexicon of the same name is replaced only with `force`.
    """
    loaded = load_lexicon(lexicon, scale=scale, language=language)
    named = replace(loaded, name=name or re.sub(r"[^\w.+-]+", "-", loaded.name).strip("-"))
    save_named(named, force=force)
    return named
