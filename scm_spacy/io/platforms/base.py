"""What a platform's reader provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict, get_args, is_typeddict

Record = dict[str, Any]
#: A float where the record has been through pandas or JavaScript.
Id = str | int | float | None
Text = str | None


class Post(NamedTuple):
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


def schema(**keys: Any) -> Any:
    """The type of a JSON object, or null, in which any of `keys` may stand."""
    return TypedDict("Record", keys, total=False) | None  # type: ignore[operator]


def list_of(item: Any) -> Any:
    """The type of a JSON array of `item`, or null."""
    return list[item] | None


def is_in_schema(kind: Any, path: tuple[str, ...]) -> bool:
    for key in path:
        keys: dict[str, Any]
        keys = next((one.__annotations__ for one in get_args(kind) if is_typeddict(one)), {})
        if (kind := keys.get(key)) is None:
            return False
    return True


def dig(record: Any, *keys: str) -> Any:
    """The value under nested keys, or None."""
    for key in keys:
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record
