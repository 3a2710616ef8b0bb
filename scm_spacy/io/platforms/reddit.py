"""Reddit's comments and submissions, in which a notice stands for what was taken down."""

import re

from scm_spacy.io.arrow import Strings, string_array
from scm_spacy.io.platforms.base import as_handle, link_text

_NOTICE = re.compile(
    r"\[(deleted|removed)\]|(?i:\[ ?(deleted|removed) by (user|moderator|reddit)\b.*\])"
)
# `[words](address "title")`. With `!` before it, it is a picture, such as `![gif](giphy|…)`.
_LINK = re.compile(
    r"""(!(?=\[(?:gif|img)\]))?\[([^\[\]]*)\]\((?:[^\s()]|\([^\s()]*\))*(?: +"[^"\n]*")?\)"""
)
# A user or a community, with any path to a page of theirs.
_NAME = re.compile(r"(?<![\w/.@-])/?((?:[uUrR]|(?<=/)user)/\w(?:[\w-]|\\_)+(?:/[\w-]+)*)", re.ASCII)
_HAS_NAME = re.compile(r"/(?<=[uUrR]/)")


def mend(fields: dict[str, Strings]) -> None:
    """Join each title to its text, blank the notices, and take the words out of Markdown."""
    texts = fields["text"].to_pylist()
    titles = fields.pop("title").to_pylist() if "title" in fields else [None] * len(texts)
    # Most texts are comments with neither a title nor a notice.
    whole = (
        _whole(title, text) if title or (text and text[0] == "[") else text
        for title, text in zip(titles, texts, strict=True)
    )
    fields["text"] = string_array(
        [_without_markup(text) if text and ("/" in text or "]" in text) else text for text in whole]
    )
    if "author" in fields:
        authors = fields["author"].to_pylist()
        fields["author"] = string_array([None if _is_notice(name) else name for name in authors])


def _whole(title: str | None, text: str | None) -> str | None:
    if _is_notice(text):
        return None
    if not title or _is_notice(title):
        return text
    # The dash keeps phrases and negation from running on from the title into the text.
    return f"{title}\n—\n{text}" if text else title


def _without_markup(text: str) -> str:
    if "](" in text:
        text = _LINK.sub(lambda link: " " if link[1] else link_text(link[2]), text)
    if _HAS_NAME.search(text):
        text = _NAME.sub(lambda name: as_handle(name[1].replace("\\", "")), text)
    return text


def _is_notice(cell: str | None) -> bool:
    return cell is not None and cell[:1] == "[" and _NOTICE.fullmatch(cell) is not None
