"""Read the texts of a table, with their ids, reply links and given contexts."""

import re
from collections.abc import Iterable, Mapping

from scm_spacy.datasets.options import Reading
from scm_spacy.datasets.sheets import Sheet, no_such_column, open_sheets
from scm_spacy.datasets.threads import Post
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.cells import MISSING_NAME
from scm_spacy.io.files import PathInput
from scm_spacy.io.ids import bare_id, is_rounded_id
from scm_spacy.io.layout import FIELDS
from scm_spacy.io.repair import repair_text
from scm_spacy.lexicon.numbers import to_number

_TEXTS = ("full_text", *FIELDS["text"])
_IDS = (
    *FIELDS["id"],
    *("rewire_id", "text_id", "item_id", "sentence_id", "doc_id"),
    *("instance_id", "example_id", "stimulus_id", "utterance_id"),
)
_THREADS = (*FIELDS["conversation"], "conv_id", "thread")
_GIVEN = {
    "parent_text": ("txt_father", "parent_text"),
    "root_text": ("txt_head", "root_text"),
    "title": ("rh_text", "hoax", "news_title", "title"),
}
#: What Reddit leaves of a text or an author.
REMOVED = ("[deleted]", "[removed]")
_NO_CONTEXT = (MISSING_NAME - {"None"}) | {"0", "0.0", "[]", "{}", "_"}


def read_posts(sheet: Sheet, reading: Reading, titles: Mapping[str, str] | None) -> list[Post]:
    """A post for each row. `titles` are the texts that the `level4` of DETESTS-Dis points to."""
    table = sheet.table
    at = sheet.find(reading.text_column) if reading.text_column else sheet.find(*_TEXTS)
    if at is None and reading.text_column:
        raise no_such_column([sheet], "--text-column", reading.text_column)
    if at is None:
        raise ScmError(
            f"It is not clear which column of {table.name} holds the texts: "
            f"{listing(table.header, 40)}. Name it with --text-column."
        )
    texts = [_text(cell) for cell in read_texts(sheet, at, "text")]
    pointers = all(sheet.find(n) is not None for n in ("id", "comment_id", "level1", "level2"))
    fields = _pointer_links(sheet, titles) if pointers else _reply_links(sheet, reading)
    for role, names in _GIVEN.items():
        if (at := sheet.find(*names)) is not None and at not in sheet.roles:
            fields[role] = given_contexts(read_texts(sheet, at, role), texts)
    fields |= {"text": texts, "line": table.lines}
    rows = zip(*fields.values(), strict=True)
    return [Post(file=table.name, **dict(zip(fields, row, strict=True))) for row in rows]


def given_contexts(cells: list[str], texts: list[str]) -> list[str]:
    """StereoHoax marks a missing context with 0, [] or a copy of the text, ConvAbuse with _."""
    pairs = zip(map(_text, cells), texts, strict=True)
    return ["" if cell in _NO_CONTEXT or cell == text else cell for cell, text in pairs]


def read_titles(path: PathInput, encoding: str | None) -> dict[str, str]:
    titles: dict[str, str] = {}
    for sheet in open_sheets(path, encoding):
        keys, texts = sheet.find("id"), sheet.find(*_TEXTS, *_GIVEN["title"])
        if keys is None or texts is None:
            raise ScmError(f"--titles: {sheet.table.name} needs the columns 'id' and 'text'.")
        cells = map(_text, read_texts(sheet, texts, ""))
        titles |= zip(read_ids(sheet, keys, "id"), cells, strict=True)
    return titles


def read_texts(sheet: Sheet, at: int | None, role: str) -> list[str]:
    """Repaired as the texts of `scm detect` are, so that a model is trained on what it will see."""
    cells = sheet.take(at, role)
    texts = [repair_text(cell) for cell in cells]
    if None in texts:
        warn(
            f"{sheet.table.name}, line {sheet.table.lines[texts.index(None)]}: Python bytes that "
            f"are not UTF-8 are read as they are written ({texts.count(None):,} in this column). "
            "Decode them, and save the file again."
        )
    return [cell if text is None else text.strip() for cell, text in zip(cells, texts, strict=True)]


def read_ids(sheet: Sheet, at: int | None, role: str) -> list[str]:
    return [bare_id(cell) for cell in sheet.take(at, role)]


def rounded_id_message(posts: Iterable[Post]) -> str | None:
    for post in posts:
        if any(map(is_rounded_id, (post.id, post.parent_id, post.root_id, post.thread))):
            return (
                f"{post.place}: a spreadsheet has rounded an id, so different posts or threads "
                "may count as one. Export the ids as text."
            )
    return None


def _text(cell: str) -> str:
    return "" if cell in REMOVED else re.sub(r"\r\n?", "\n", cell)


def _reply_links(sheet: Sheet, reading: Reading) -> dict[str, list]:
    position = sheet.find("sentence_pos", "sentence_position")
    usual = _IDS if position is None else ("comment_id", *_IDS)
    own = sheet.find(reading.id_column) if reading.id_column else sheet.find(*usual)
    names = [reading.parent_column] if reading.parent_column else FIELDS["reply_to"]
    ids = read_ids(sheet, own, "id")
    nobody = {"0", "-1"} - set(ids)
    fields: dict[str, list] = {"id": ids}
    for role, at in ("parent_id", sheet.find(*names)), ("thread", sheet.find(*_THREADS)):
        fields[role] = read_ids(sheet, at, role)
    fields["parent_id"] = ["" if one in nobody else one for one in fields["parent_id"]]
    if position is not None:
        cells = sheet.take(position, "position")
        fields["position"] = [to_number(cell) for cell in cells]
        if None in fields["position"]:
            row = fields["position"].index(None)
            raise ScmError(
                f"{sheet.table.name}, line {sheet.table.lines[row]}: the position of the sentence "
                f"is {cells[row]!r}. Give a number."
            )
    return fields


def _pointer_links(sheet: Sheet, titles: Mapping[str, str] | None) -> dict[str, list]:
    """DETESTS-Dis: level 1 points to a sentence, 2 and 3 to a comment, and 4 to a title."""

    def pointers(name: str, role: str) -> list[str]:
        return ["" if one == "0" else one for one in read_ids(sheet, sheet.find(name), role)]

    sentences = read_ids(sheet, sheet.find("id"), "sentence_id")
    previous = dict(zip(sentences, pointers("level1", "previous_id"), strict=True))
    positions = []
    for row, sentence in enumerate(sentences):
        chain = {sentence}
        while (sentence := previous[sentence]) in previous and sentence and sentence not in chain:
            chain.add(sentence)
        # After a sentence that the file lacks, only the order of the rows is left to go by.
        positions.append(len(sentences) + row if sentence else len(chain) - 1)
    fields: dict[str, list] = {
        "id": read_ids(sheet, sheet.find("comment_id"), "id"),
        "position": positions,
        "parent_id": pointers("level2", "parent_id"),
        "root_id": pointers("level3", "root_id"),
    }
    if titles is not None:
        keys = pointers("level4", "title_id")
        for line, key in zip(sheet.table.lines, keys, strict=True):
            if key and key not in titles:
                raise ScmError(
                    f"{sheet.table.name}, line {line}: --titles has no id {key!r}. Give the "
                    "level4.csv that came with this file."
                )
        fields["title"] = [titles.get(key, "") for key in keys]
    return fields
