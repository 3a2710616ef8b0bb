"""Mastodon statuses, whose text is HTML. A boost counts as a retweet."""

import re

from scm_spacy.io.platforms import base
from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, dig, list_of, schema

_SHOWN = {"content": Text, "language": Text, "emojis": list_of(schema(shortcode=Text))}
_SCHEMA = schema(
    **_SHOWN,
    id=Id,
    created_at=Text,
    in_reply_to_id=Id,
    account=schema(id=Id),
    reblog=schema(**_SHOWN),
)
# Servers send a small, sanitised subset of HTML, in which `<` always opens a tag.
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_LINK = re.compile(r"<a\b[^<>]*>((?:[^<]|</?span\b[^<>]*>)*)</a>", re.IGNORECASE)
# For apps that cannot show a quoted post, servers add "RE:" and its address.
_QUOTE = re.compile(r'(<(?:p|span) class="quote-inline">(?:<br ?/?>)*)R[ET]: ')
_EMOJI = re.compile(r":([\w-]{2,}):")


def _claims(record: Record) -> bool:
    return "content" in record and isinstance(record.get("account"), dict)


def _posts(record: Record) -> list[Post] | None:
    if "content" not in record:
        return None
    shown = record["reblog"] if dig(record, "reblog", "content") is not None else record
    post = Post(
        text=_html(shown),
        id=record.get("id"),
        author=dig(record, "account", "id"),
        date=record.get("created_at"),
        language=shown.get("language"),
        reply_to=record.get("in_reply_to_id"),
        retweet=shown is not record,
        record=record,
    )
    return [post]


def _html(status: Record) -> str:
    """The content with plain links and handles. Its other tags go as those of any text do."""
    html = _QUOTE.sub(r"\1", status.get("content") or "")
    html = _LINK.sub(lambda link: base.link_text(_TAG.sub("", link[1])), html)
    html = base.with_plain_handles(html)
    codes = {dig(emoji, "shortcode") for emoji in status.get("emojis") or ()}
    if codes:
        # A custom emoji is a picture, whose name the reader never sees.
        html = _EMOJI.sub(lambda found: " " if found[1] in codes else found[0], html)
    return html


PLATFORM = Platform("mastodon", _claims, _SCHEMA, _posts, ("content",))
