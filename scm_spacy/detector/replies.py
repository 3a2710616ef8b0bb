"""Find each post's context by its reply links, through an index on disk."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from scm_spacy.detector.data.sheets import REMOVED
from scm_spacy.detector.data.threads import Post, context_of, link
from scm_spacy.errors import ScmError
from scm_spacy.io.cells import bare_id
from scm_spacy.io.posts import Posts


def plain_texts(posts: Posts) -> list[str]:
    """With line ends as `scm data convert` writes them."""
    return [re.sub(r"\r\n?", "\n", text or "") for text in posts.texts.to_pylist()]


class ReplyIndex:
    """Holds the posts of all inputs, so a parent may come after its reply, or in another file.

    The links are followed by the code that `scm data convert` uses, so a model is given the kind
    of context that it was trained on.
    """

    def __init__(
        self, path: Path, levels: Sequence[str], *, fill: bool, parent_column: str | None
    ) -> None:
        self._levels, self._fill, self._parent_column = levels, fill, parent_column
        #: Why links led nowhere.
        self.faults: Counter[str] = Counter()
        self._db = sqlite3.connect(path)
        self._db.executescript(
            "pragma journal_mode = off; pragma synchronous = off; "
            "create table posts (id text, parent text, thread text, file text, text text)"
        )

    def close(self) -> None:
        self._db.close()

    def fill(self, batches: Iterable[tuple[str, Posts]]) -> None:
        """Take in the posts of each named file."""
        has_ids = has_links = False
        for file, posts in batches:
            rows = self._rows(file, posts)
            has_ids = has_ids or any(row[0] for row in rows)
            has_links = has_links or any(row[1] or row[2] for row in rows)
            self._db.executemany("insert into posts values (?, ?, ?, ?, ?)", rows)
        if not (has_ids and has_links):
            raise ScmError(
                "--context needs ids and reply links, but no post has "
                f"{'a link' if has_ids else 'an id'}. Name them with --id-column and "
                "--parent-column, or give --context-column, or --context none."
            )
        self._db.execute("create index by_id on posts (id, thread)")
        self._db.commit()
        # These stand for no parent, unless some post has such an id.
        self._nobody = {mark for mark in ("0", "-1") if not self._find(mark, "")}

    def contexts(self, file: str, posts: Posts) -> list[str]:
        own = [self._post(row) for row in self._rows(file, posts)]
        known, asked = list(own), set()
        for post in known:  # It grows, until it holds every ancestor.
            for key in ((post.parent_id, post.thread), (post.thread, post.thread)):
                if key[0] and key not in asked:
                    asked.add(key)
                    known += map(self._post, self._find(*key))
        messages = link(known)[: len(own)]
        self.faults.update(message.fault for message in messages if message.fault)
        return [
            context_of(post, message, self._levels, fill=self._fill)[0]
            for post, message in zip(own, messages, strict=True)
        ]

    def _find(self, id_: str, thread: str) -> list[tuple[str, ...]]:
        query = "select distinct * from posts where id = ?"
        if thread:
            return self._db.execute(f"{query} and thread in ('', ?)", (id_, thread)).fetchall()
        return self._db.execute(query, (id_,)).fetchall()

    def _rows(self, file: str, posts: Posts) -> list[tuple[str, ...]]:
        fields, named, texts = posts.fields, self._parent_column, plain_texts(posts)
        parents = posts.carried[named] if named else fields.get("reply_to")
        columns = fields.get("id"), parents, fields.get("conversation")
        links = [[""] * len(texts) if column is None else _ids(column) for column in columns]
        return list(zip(*links, [file] * len(texts), texts, strict=True))

    def _post(self, row: tuple[str, ...]) -> Post:
        id_, parent, thread, file, text = row
        parent = "" if parent in self._nobody else parent
        text = "" if text in REMOVED else text
        return Post(id=id_, parent_id=parent, thread=thread, file=file, text=text)


def _ids(column: pa.Array) -> list[str]:
    return [bare_id((cell or "").strip()) for cell in column.to_pylist()]
