"""The options that `score` and `coterms` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import msgspec

from scm_spacy.corpus.filters import Filters
from scm_spacy.corpus.run import Execution, Run
from scm_spacy.corpus.versions import versions
from scm_spacy.corpus.workspace import Workspace
from scm_spacy.errors import ScmError
from scm_spacy.io.dates import DATE_ORDERS
from scm_spacy.io.layout import Request
from scm_spacy.lexicon.loading import LexiconInput
from scm_spacy.lexicon.scale import ScaleInput
from scm_spacy.lexicon.thresholds import ThresholdInput
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions, WordList
from scm_spacy.matching.scores import check_denominator

RECORD_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each is a keyword argument in Python and an option of the commands."""

    lexicon: "LexiconInput | None" = None
    scale: ScaleInput | None = None
    denominator: str = "matched"
    threshold: ThresholdInput | None = None
    phrases: bool = True
    lemmas: bool = True
    negation: int = 0
    negators: WordList | None = None
    stop_words: WordList | None = None

    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    date_column: str | None = None
    date_order: str | None = None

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

    def __post_init__(self) -> None:
        check_denominator(self.denominator)
        if self.date_order not in (None, *DATE_ORDERS):
            raise ScmError(f"--date-order is {self.date_order!r}. Give dmy or mdy.")

    def matcher(self, unlisted: Sequence[str] = ()) -> Matcher:
        options = MatchOptions.resolve(
            phrases=self.phrases,
            lemmas=self.lemmas,
            negation=self.negation,
            negators=self.negators,
            stop_words=self.stop_words,
        )
        return Matcher.load(
            self.lexicon, options, scale=self.scale, thresholds=self.threshold, unlisted=unlisted
        )

    def filters(self) -> Filters:
        tags = (tag.strip() for given in as_list(self.language) for tag in given.split(","))
        return Filters(
            tuple(filter(None, tags)),
            str(self.since) if self.since else None,
            str(self.until) if self.until else None,
            self.drop_retweets,
            self.drop_duplicate_ids,
            self.drop_duplicate_texts,
        )

    def request(self, carried: Mapping[str, str], optional: tuple[str, ...] = ()) -> Request:
        named = {
            "text": self.text_column,
            "id": self.id_column,
            "author": self.author_column,
            "date": self.date_column,
        }
        chosen = {field: column for field, column in named.items() if column is not None}
        return Request(chosen, optional, self.filters().required, dict(carried), self.date_order)

    def execution(self, space: Workspace | None = None, rejects: str = "") -> Execution:
        saved = (space.shards, space.drafts / rejects) if space else (None, None)
        return Execution(self.strict, self.workers, self.scheduler, self.progress, *saved)

    def record(
        self, command: str, run: Run, matcher: Matcher, warnings: list[str], **own: Any
    ) -> dict[str, Any]:
        """What `run.json` holds. `own` are the command's own settings."""
        settings = {
            "denominator": self.denominator,
            "thresholds": matcher.thresholds,
            **vars(matcher.options),
            **own,
            "filters": self.filters(),
            "strict": self.strict,
        }
        return {
            "version": RECORD_VERSION,
            "command": command,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": dict(versions()),
            "lexicon": matcher.lexicon.describe(),
            "settings": msgspec.json.decode(msgspec.json.encode(settings)),
            **run.record(),
            "warnings": list(warnings),
        }


def as_list(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else [] if given is None else list(given)


def write_record(record: Mapping[str, Any], path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
