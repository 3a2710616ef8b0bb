"""What the reader of a platform provides, and the helpers that such readers share.

A reader rewrites its platform's links and mentions as URLs and @handles, which the scan does not
count as words. They are not deleted, so that they still end a phrase or a negation.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypedDict, get_args, is_typeddict

import msgspec

Record = dict[str, Any]
#: A float where the record has been through pandas or JavaScript.
Id = str | int | float | None
Text = str | None

_ADDRESS = re.compile(r"(?:\w+://)?[\w-]+(?:\.[\w-]+)+(?:[/?#:]\S*|\.\.\.|…)?")
# The scan already reads a name under bsky.social as one handle.
_DOTTED_HANDLE = re.compile(
    r"(?<![\w/])@(?![\w-]+\.bsky\.social\b)\w+(?:(?:[.@]|-+)\w+)+", re.ASCII
)


class Post(NamedTuple):
    """The fields of one post, as its platform writes them."""

    text: Text
    id: Id
    author: Id
    date: Id
    language: Text = None
    place: Text = None
    country: Text = None
    reply_to: Id = None
    conversation: Id = None
    retweet: bool = False
    cut_short: bool = False
    #: The part of the record in which `--keep` and `--by` look up dotted paths.
    record: Record | None = None


@dataclass(frozen=True)
class Platform:
    """How to recognise and read the JSON records of one platform."""

    name: str
    #: Whether a record has a key that only this platform uses.
    claims: Callable[[Record], bool]
    #: The keys that `posts` reads, with their types. The parser skips all others, for speed.
    schema: Any
    #: The posts in a record: none for a notice such as a like, None for a record of another kind.
    posts: Callable[[Record], list[Post] | None]
    #: Plain names of the keys that hold the text. Naming one still gives it without its markup.
    text_keys: tuple[str, ...] = ()
    has_ids: bool = True

    @cached_property
    def decoder(self) -> Any:
        return msgspec.json.Decoder(self.schema)


def schema(**keys: Any) -> Any:
    """The type of a JSON object, or null, in which any of `keys` may stand."""
    return TypedDict("Record", keys, total=False) | None  # type: ignore[operator]


def list_of(item: Any) -> Any:
    """The type of a JSON array of `item`, or null."""
    return list[item] | None


def is_in_schema(kind: Any, path: tuple[str, ...]) -> bool:
    """Whether a schema has the nested keys of `path`."""
    for key in path:
        keys: Any = next((one.__annotations__ for one in get_args(kind) if is_typeddict(one)), {})
        if key not in keys:
            return False
        kind = keys[key]
    return True


def dig(record: Any, *keys: str) -> Any:
    """The value under nested keys, or None."""
    for key in keys:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record


def as_handle(shown: str) -> str:
    """`@amy.example.de` is `@amy_example_de`."""
    if re.fullmatch(r"@\w+(\.bsky\.social)?", shown):
        return shown
    return "@" + (re.sub(r"\W+", "_", shown).strip("_") or "_")


def as_url(shown: str) -> str:
    return shown if re.match(r"(?i:https?)://", shown) else f"https://{shown}"


def link_text(shown: str) -> str:
    """A link that shows its address is a URL. One that shows the writer's words is those words."""
    return as_url(shown) if _ADDRESS.fullmatch(shown) else shown


def with_plain_handles(text: str) -> str:
    """Rewrite the handles that hold dots, hyphens or a server, whose parts would be words."""
    return _DOTTED_HANDLE.sub(lambda found: as_handle(found[0]), text) if "@" in text else text


def without_facets(text: str) -> str:
    """A Bluesky post whose links and handles are not marked, as in a table. Links show a path."""
    linked = re.sub(r"(?<!\S)[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/", r"https://\g<0>", text)
    return with_plain_handles(linked)


def joined(parts: Iterable[tuple[str, bool]]) -> str:
    """Join pieces of text, each with whether it is a URL or handle, which must not run on."""
    pieces, after_link = [], False
    for text, is_link in parts:
        if text:
            runs_on = after_link and re.match(r"[^\w\s]*\w", text) and not re.match("['’]s", text)
            pieces.append(f" {text}" if runs_on else text)
            after_link = is_link
    return "".join(pieces)
