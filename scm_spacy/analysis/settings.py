"""Turn the options of a command that reads posts into the parts of its run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scm_spacy.analysis.options import PostOptions, ScoringOptions
from scm_spacy.corpus.filters import Filters
from scm_spacy.corpus.run import Execution, Run
from scm_spacy.corpus.workspace import Workspace
from scm_spacy.errors import ScmError
from scm_spacy.io.dates import DATE_ORDERS
from scm_spacy.io.layout import Request
from scm_spacy.io.record import new_record
from scm_spacy.keywords import as_list
from scm_spacy.matching.matcher import Matcher
from scm_spacy.matching.options import MatchOptions
from scm_spacy.matching.scores import check_denominator


@dataclass(frozen=True, kw_only=True)
class Settings(ScoringOptions, PostOptions):
    def __post_init__(self) -> None:
        check_denominator(self.denominator)
        if self.date_order not in (None, *DATE_ORDERS):
            raise ScmError(f"--date-order is {self.date_order!r}. Give dmy or mdy.")
        chosen = (self.embeddings, self.seeds, self.method)
        if self.polar is not True and any(one is not None for one in chosen):
            raise ScmError(
                "--embeddings, --seeds and --method have no effect without --polar, or beside a "
                "projector that is already loaded."
            )

    @property
    def files(self) -> list[object]:
        """The options that may name files to read, beside the posts."""
        return [self.lexicon, self.negators, self.stop_words, self.embeddings, self.seeds]

    def matcher(self, unlisted: Sequence[str] = ()) -> Matcher:
        options = MatchOptions.resolve(
            phrases=self.phrases,
            lemmas=self.lemmas,
            negation=0 if self.negation is None else self.negation,
            # With no reach given, the negators are those of the projection alone.
            negators=None if self.negation is None and self.polar is True else self.negators,
            stop_words=self.stop_words,
        )
        matcher = Matcher.load(
            self.lexicon, options, scale=self.scale, thresholds=self.threshold, unlisted=unlisted
        )
        matcher.check_denominator(self.denominator)
        return matcher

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
        return Request(
            chosen,
            optional,
            self.filters().required,
            dict(carried),
            self.date_order,
            self.encoding,
            self.header,
        )

    def execution(self, space: Workspace | None = None, rejects: str = "") -> Execution:
        saved = (space.shards, space.drafts / rejects) if space else (None, None)
        return Execution(self.strict, self.workers, self.scheduler, self.progress, *saved)

    def record(
        self,
        command: str,
        run: Run,
        matcher: Matcher,
        warnings: list[str],
        projection: dict[str, Any] | None,
        **own: Any,
    ) -> dict[str, Any]:
        """What `run.json` holds. `own` are the command's own settings."""
        settings = {
            "denominator": self.denominator,
            "threshold": matcher.thresholds,
            **vars(matcher.options),
            **own,
            "polar": projection is not None,
            "filters": self.filters(),
            "strict": self.strict,
        }
        if self.polar is True:  # Given again, 0 would turn off the projection's negation too.
            settings["negation"] = self.negation
        measures = {"lexicon": matcher.lexicon.describe(), "projection": projection}
        return new_record(command, warnings, **measures, settings=settings, **run.record())
