"""The account of a run, in which no record goes missing::

    records read = posts + skipped records + rejected records

A record is *skipped* if it is not a post or a filter leaves it out, and *rejected* if it cannot be
read. Both are counted by reason. A few rejects are a warning, and a majority is an error.
A document counts as one post, however many passages it has.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from scm_spacy.errors import ScmError, warn
from scm_spacy.io.posts import CONTINUED, FLAGS
from scm_spacy.io.tally import Reject, Tally

_SHOWN_REJECTS = 20
# One broken line may be all that a small file holds, which is no reason to stop a large run.
_MIN_FATAL_REJECTS = 3

#: How many posts or passages have each combination of the bits of `Posts.flags`.
FlagCounts = dict[int, int]


class Ledger:
    """Keeps the account, and warns of what it shows.

    Args:
        strict: Whether the first record that cannot be read is an error.
        rejects: The file that gets a line for each such record. No other output holds its text.
        shown: Gives the name by which the outputs call a file.
    """

    def __init__(self, *, strict: bool, rejects: Path | None, shown: Callable[[str], str]) -> None:
        self.posts = self.passages = 0
        #: What the passages are clustered by. Only a study sets it.
        self.clustered_by: str | None = None
        #: The posts that passed the filters on each post alone, by their language tag.
        self.languages: Counter[str] = Counter()
        self._strict, self._path, self._shown = strict, rejects, shown
        self._skipped: Counter[str] = Counter()
        self._rejected: Counter[str] = Counter()
        self._flags: Counter[str] = Counter(dict.fromkeys(FLAGS, 0))
        self._first_rejects: list[Reject] = []
        self._readable = 0
        # The file that is being read has an account of its own.
        self._file = ""
        self._file_records = self._file_rejects = 0
        self._file_reject: Reject | None = None

    def add_shard(self, file: str, numbered: int, tally: Tally) -> None:
        """Count the records that a shard skipped or rejected. Its posts come with `add_posts`."""
        if file != self._file:
            self._check_file()
            self._file = file
        # Broken JSON takes the rest of its line, so it comes after any other fault there.
        rejects = sorted(
            tally.rejects,
            key=lambda reject: (reject.line, reject.reason in ("bad_json", "cut_off")),
        )
        if rejects and self._strict:
            raise ScmError(str(rejects[0]))
        for message in tally.warnings:
            warn(message)
        records = numbered + tally.skipped.get("not_a_post", 0)
        self._readable += records - len(rejects)
        self._file_records += records
        self._file_rejects += len(rejects)
        self._skipped.update(tally.skipped)
        self.languages.update(tally.languages)
        if rejects:
            self._rejected.update(reject.reason for reject in rejects)
            self._file_reject = self._file_reject or rejects[0]
            rejects = [replace(reject, file=self._shown(reject.file)) for reject in rejects]
            self._first_rejects += rejects[: _SHOWN_REJECTS - len(self._first_rejects)]
            if self._path:
                with self._path.open("ab") as lines:
                    lines.write(msgspec.json.Encoder().encode_lines(rejects))

    def add_posts(self, flags: FlagCounts, sign: int = 1) -> None:
        for bits, count in flags.items():
            self.passages += sign * count
            if not bits & CONTINUED:
                self.posts += sign * count
                self._flags.update({name: sign * count for name, x in FLAGS.items() if bits & x})

    def take_back(self, reason: str, flags: FlagCounts) -> None:
        """Count as skipped some posts that were added."""
        before = self.posts
        self.add_posts(flags, -1)
        self._skipped += Counter({reason: before - self.posts})

    def add_note(self, name: str, count: int) -> None:
        """Count something else among the posts, such as copies."""
        self._flags[name] += count

    def close(self) -> None:
        """Judge the run as a whole, once all its shards are counted."""
        self._check_file()
        rejected = self._rejected.total()
        if rejected > self._readable:
            raise _mostly_unreadable("the input", rejected, self._readable, self._first_rejects[0])
        if rejected:
            where = f" (see {self._path.name})" if self._path else ""
            records = "unreadable records were" if rejected > 1 else "unreadable record was"
            warn(f"{rejected:,} {records} left out{where}. The first is {self._first_rejects[0]}")
        if self._flags["cut_short"]:
            warn(
                f"{self._flags['cut_short']:,} posts are cut short, and the input lacks their "
                "full text. They were scored on what is there."
            )
        if self._flags["no_text"] > max(self.posts / 2, 10):
            warn("Most posts have no text. Check the text column, or name it with --text-column.")
        if self._readable and not self.posts:
            warn("No posts are left to score. See the counts for the reasons.")

    def counts(self) -> dict[str, Any]:
        return {
            "records": self.posts + self._skipped.total() + self._rejected.total(),
            "posts": self.posts,
            "skipped": dict(sorted(self._skipped.items())),
            "rejected": dict(sorted(self._rejected.items())),
            "among_posts": dict(self._flags),
        }

    def passage_counts(self) -> dict[str, Any]:
        return {"documents": self.posts, "total": self.passages, "clustered_by": self.clustered_by}

    def first_rejects(self) -> list[dict[str, Any]]:
        return [
            {"file": one.file, "line": one.line, "reason": one.reason, "message": one.message}
            for one in self._first_rejects
        ]

    def _check_file(self) -> None:
        rejects, readable = self._file_rejects, self._file_records - self._file_rejects
        if self._file_reject and rejects >= _MIN_FATAL_REJECTS and rejects > readable:
            raise _mostly_unreadable(self._file, rejects, readable, self._file_reject)
        self._file_records = self._file_rejects = 0
        self._file_reject = None


def count_flags(flags: ArrayLike) -> FlagCounts:
    counts = np.bincount(np.asarray(flags, np.uint8)).tolist()
    return {bits: count for bits, count in enumerate(counts) if count}


def report_cut_short(file: str, *, strict: bool) -> None:
    """Report a file that ends too early."""
    message = f"{file} is cut short. Download or copy it again to get the rest."
    if strict:
        raise ScmError(message)
    warn(f"{message} The part before the break was read.")


def _mostly_unreadable(what: str, rejects: int, readable: int, first: Reject) -> ScmError:
    return ScmError(
        f"Most of {what} is unreadable ({rejects:,} of {rejects + readable:,} records). "
        f"The first fault is {first}"
    )
