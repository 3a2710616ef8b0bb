"""The options of every function that reads posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from scm_spacy.corpus.filters import Filters
from scm_spacy.corpus.runs import Execution
from scm_spacy.corpus.workspace import Workspace
from scm_spacy.errors import ScmError
from scm_spacy.io.dates import DATE_ORDERS
from scm_spacy.io.files import File, PathInput, locate
from scm_spacy.io.layout import FIELDS, Request
from scm_spacy.io.tables.base import plain_name
from scm_spacy.keywords import as_list


@dataclass(frozen=True, kw_only=True)
class PostOptions:
    """Which columns and which posts are read, and where the work is done.

    Args:
        text_column: The column of texts. It and the next three are found by their usual names.
        id_column: The column of ids.
        author_column: The column of authors.
        date_column: The column of dates.
        date_order: `"dmy"` or `"mdy"`, for dates such as 01/02/2024.
        encoding: The encoding of text files that are not in UTF-8.
        header: With False, a table has no header, and its columns are named 1, 2, 3 and so on.
        language: Keep only the posts that are tagged with this language code, or with one of these.
            One language also chooses the default lexicon: `open-es` for `"es"`.
        since: The first year, month or day to keep.
        until: The last year, month or day to keep.
        drop_retweets: Leave out retweets and boosts.
        drop_duplicate_ids: Keep only the first post with each id.
        drop_duplicate_texts: Keep only the first post with each text.
        strict: Stop at the first record that cannot be read. By default it is counted and left
            out.
        workers: How many parts of the input to work on at once. The default is one for each core,
            up to 4, and on a cluster as many as keep it busy.
        scheduler: The address of a Dask scheduler, to run on a cluster.
        work_folder: A folder or URL for the work in progress, which a cluster's workers must share
            with this machine. By default it is beside the output, or among the temporary files.
        progress: Show progress on standard error: a bar in a terminal, and else a line every 30 s.
    """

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
    work_folder: PathInput | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ScmError(f"--date-order is {self.date_order!r}. Give dmy or mdy.")

    @property
    def ids_are_authors(self) -> bool:
        """Whether the ids are of people and not of posts, as in a survey of several waves."""
        id_names = [plain_name(self.id_column)] if self.id_column else FIELDS["id"]
        return plain_name(self.author_column or "") in id_names

    @property
    def elsewhere(self) -> File | None:
        """`work_folder`, if it is given."""
        return None if self.work_folder is None else locate(self.work_folder)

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

    def settings(self) -> dict[str, Any]:
        """What the record of a run holds of them."""
        return {"filters": self.filters(), "strict": self.strict}

    def request(self, carried: Mapping[str, str], optional: tuple[str, ...] = ()) -> Request:
        """What to read of each file.

        Args:
            carried: Further columns that must be there, each with the option that asks for it.
            optional: Fields to read where a file has them, beside the language.
        """
        named = {
            "text": self.text_column,
            "id": self.id_column,
            "author": self.author_column,
            "date": self.date_column,
        }
        chosen = {field: column for field, column in named.items() if column is not None}
        return Request(
            chosen,
            (*optional, "language"),
            self.filters().required,
            dict(carried),
            self.date_order,
            self.encoding,
            self.header,
            years_suffice=self.filters().is_by_years,
        )

    def execution(self, space: Workspace | None = None, rejects: str = "") -> Execution:
        """In a workspace, finished shards are saved, and bad records go to the file `rejects`."""
        how = Execution(self.strict, self.workers, self.scheduler, self.progress)
        if space is None:
            return replace(how, scratch=self.elsewhere)
        shards, kept = space.shards.absolute(), space.drafts / rejects
        return replace(how, scratch=space.shared, checkpoints=shards, rejects=kept)
