"""The rows of a corpus as they were given, for commands that sort them and change none."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scm_spacy.datasets.options import Reading
from scm_spacy.datasets.posts import read_ids, read_posts, rounded_id_message
from scm_spacy.datasets.sheets import Sheet, no_such_column, text_names
from scm_spacy.datasets.splits import connect
from scm_spacy.datasets.threads import Post, link, thread_keys
from scm_spacy.datasets.unlabelled import unlabelled_rows
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.sources import Records, TablesInput, open_sources
from scm_spacy.io.tables import WholeTable
from scm_spacy.ratings.summaries import without_summary_rows


@dataclass(frozen=True)
class WholeRows:
    sheets: list[Sheet]
    records: list[dict[str, Any]]
    posts: list[Post]

    def cells(self, option: str, name: str, role: str) -> list[str]:
        """A column that every file must have."""
        return [cell for sheet, at in self._places(option, name) for cell in sheet.take(at, role)]

    def unlabelled(self, name: str) -> list[Post]:
        """The rows in which the −1 of a column of labels means that they have none."""
        found, start = [], 0
        columns = self._places("--label-column", name)
        for sheet, rows in zip(self.sheets, unlabelled_rows(columns), strict=True):
            found += [self.posts[start + row] for row in sorted(rows)]
            start += len(sheet.table.lines)
        return found

    def ids(self, option: str, name: str, role: str) -> list[str]:
        return [
            one for sheet, at in self._places(option, name) for one in read_ids(sheet, at, role)
        ]

    def groups(self, columns: Sequence[str]) -> list[int]:
        """A number for each row's group: by the named columns, or else by its conversation."""
        messages = link(self.posts)
        keys: list[list[Hashable]] = [
            [message] if columns else thread_keys(post, message)
            for post, message in zip(self.posts, messages, strict=True)
        ]
        for name in columns:
            ids = self.ids("--group-column", name, "group")
            if empty := ids.count(""):
                warn(f"{empty:,} rows have nothing in {name!r}, so it joins them to no other row.")
            for own, one in zip(keys, ids, strict=True):
                own += [(name, one)] if one else []
        return connect(keys)

    def joins_texts(self, groups: Sequence[int]) -> bool:
        """Whether any group is more than the rows of one text."""
        texts = (post.text for post in self.posts)
        return len(set(zip(groups, texts, strict=True))) > len(set(groups))

    def _places(self, option: str, name: str) -> list[tuple[Sheet, int]]:
        places = []
        for sheet in self.sheets:
            if (at := sheet.find(name)) is None:
                raise no_such_column([sheet], option, name)
            places.append((sheet, at))
        return places


def read_whole_rows(
    inputs: TablesInput, text_column: str | None, encoding: str | None
) -> WholeRows:
    rows = WholeRows([], [], [])
    names = text_names(text_column)
    for source in open_sources(inputs, names, strip=False, encoding=encoding, has_option=True):
        if isinstance(source, Records):
            sheet, records = Sheet(source.as_table()), source.records
        else:
            stripped = [[cell.strip() for cell in column] for column in source.columns]
            sheet = Sheet(without_summary_rows(replace(source, columns=stripped)))
            records = _records(source)[: len(sheet.table.lines)]
        if records:
            rows.sheets.append(sheet)
            rows.records.extend(records)
            rows.posts.extend(read_posts(sheet, Reading(text_column=text_column), None))
    if not rows.records:
        raise ScmError("The input has no rows. Give a table of texts with a header.")
    if message := rounded_id_message(rows.posts):
        warn(message)
    return rows


def _records(table: WholeTable) -> list[dict[str, Any]]:
    used = [
        pair for pair in zip(table.header, table.columns, strict=True) if pair[0] or any(pair[1])
    ]
    header = [name for name, _ in used]
    if twice := sorted({name for name in header if header.count(name) > 1}):
        raise ScmError(f"{table.name} has several columns called {listing(twice)}. Rename them.")
    rows = zip(*(cells for _, cells in used), strict=True)
    return [dict(zip(header, row, strict=True)) for row in rows]
