"""The options of the commands that read posts. Each is a keyword argument in Python.

This module imports nothing heavy, so that a study can start its painter first.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date

    from scm_spacy.embeddings.loading import EmbeddingsInput
    from scm_spacy.lexicon.loading import LexiconInput
    from scm_spacy.lexicon.scale import ScaleInput
    from scm_spacy.lexicon.thresholds import ThresholdInput
    from scm_spacy.matching.options import WordList
    from scm_spacy.polar.projector import Projector
    from scm_spacy.polar.seed_files import SeedsInput

#: `open-v1` matches 40% of the words in English tweets, and 10% or less in French or Spanish ones.
MIN_COVERAGE = 0.2


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    """How a lexicon scores a text, and with `polar`, how it is projected."""

    lexicon: LexiconInput | None = None
    scale: ScaleInput | None = None
    denominator: str = "matched"
    threshold: ThresholdInput | None = None
    phrases: bool = True
    lemmas: bool = True
    #: Unless it is given, a lexicon counts words as they stand, and a projection reads negation.
    negation: int | None = None
    negators: WordList | None = None
    stop_words: WordList | None = None

    polar: bool | Projector = False
    embeddings: EmbeddingsInput | None = None
    seeds: SeedsInput | None = None
    method: str | None = None


@dataclass(frozen=True, kw_only=True)
class PostOptions:
    """Which columns and which posts are read, and where the work is done."""

    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    date_column: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    header: bool = True

    language: str | Sequence[str] | None = None
    since: str | date | None = None
    until: str | date | None = None
    drop_retweets: bool = False
    drop_duplicate_ids: bool = False
    drop_duplicate_texts: bool = False

    strict: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = True
