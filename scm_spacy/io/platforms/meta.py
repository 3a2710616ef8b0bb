"""The messages that Facebook, Messenger and Instagram export. They have no ids."""

import re
from contextlib import suppress

from scm_spacy.io.platforms import base
from scm_spacy.io.platforms.base import Id, Platform, Post, Record, Text, list_of, schema

# Encrypted chats are exported with the keys in camel case.
_MESSAGE = {
    **dict.fromkeys(("sender_name", "senderName", "content", "text", "type"), Text),
    **dict.fromkeys(("timestamp_ms", "timestamp", "call_duration"), Id),
}
_SCHEMA = schema(**_MESSAGE, messages=list_of(schema(**_MESSAGE)))
_EVENTS = ("Call", "Subscribe", "Unsubscribe")
# What the apps write in place of a message, in English.
_REACTION = re.compile(r"Liked a message|Reacted \S+ to your message ?")
_ATTACHMENT = re.compile(r"(?:\S+ ){1,5}sent an attachment\.")


def _claims(record: Record) -> bool:
    messages = record.get("messages")
    if "participants" in record and isinstance(messages, list):
        return all(
            isinstance(message, dict) and ("timestamp_ms" in message or "senderName" in message)
            for message in messages[:1]
        )
    return "sender_name" in record and "timestamp_ms" in record


def _posts(record: Record) -> list[Post] | None:
    if "messages" not in record and "timestamp_ms" not in record:
        return None
    posts = []
    for message in filter(None, record.get("messages", [record]) or ()):
        text = _mended(message.get("content")) or message.get("text") or ""
        is_event = message.get("type") in _EVENTS or message.get("call_duration") is not None
        if not (is_event or _REACTION.fullmatch(text)):
            post = Post(
                text=None if _ATTACHMENT.fullmatch(text) else base.with_plain_handles(text),
                id=None,
                author=_mended(message.get("sender_name")) or message.get("senderName"),
                date=message.get("timestamp_ms") or message.get("timestamp"),
                record=message,
            )
            posts.append(post)
    return posts


def _mended(text: Text) -> Text:
    """The export escapes each byte of UTF-8 as if it were a character, in names too."""
    with suppress(UnicodeError):
        return text and text.encode("latin-1").decode()
    return text


PLATFORM = Platform("meta", _claims, _SCHEMA, _posts, ("content",), has_ids=False)
