"""The account of every record that did not become a post, and the limits on a record.

A record is *rejected* if it cannot be read, and *skipped* if it is sound but is not wanted, such as
an empty row or a post in another language.
"""

from dataclasses import dataclass, field

from scm_spacy.errors import ScmError, warn

MAX_RECORD_BYTES = 32 << 20
MAX_TEXT_BYTES = 4 << 20
MAX_NESTING = 200
TOO_LARGE = (
    f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB. "
    "Save the posts with one on each line."
)


@dataclass(frozen=True)
class Reject:
    """A record that cannot be read. `message` gives the cause and the cure."""

    file: str
    line: int
    reason: str
    message: str
    #: The start of the record.
    record: str = ""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}"


@dataclass
class Tally:
    rejects: list[Reject] = field(default_factory=list)
    #: Sound records that were passed over, by reason.
    skipped: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    #: The posts that were kept, by their language tag.
    languages: dict[str, int] = field(default_factory=dict)

    def reject(
        self, file: str, line: int, reason: str, message: str, record: str | bytes = ""
    ) -> None:
        start = record[:500]
        if isinstance(start, str):
            start = start.encode(errors="replace")
        self.rejects.append(Reject(file, line, reason, message, start.decode(errors="replace")))

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count

    def require_whole(self) -> None:
        """For input of which no record may be lost: stop at the first reject, or else warn."""
        if self.rejects:
            raise ScmError(str(min(self.rejects, key=lambda reject: reject.line)))
        for message in self.warnings:
            warn(message)

    def copy(self) -> "Tally":
        counts = dict(self.skipped), list(self.warnings), dict(self.languages)
        return Tally(list(self.rejects), *counts)
