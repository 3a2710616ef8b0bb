"""Write a platform's links and mentions as the URLs and @handles that the scan takes for no word.

They are not deleted, so that they still end a phrase or a negation, as they do in a tweet.
"""

import re
from collections.abc import Iterable

_ADDRESS = re.compile(r"(?:\w+://)?[\w-]+(?:\.[\w-]+)+(?:[/?#:]\S*|\.\.\.|…)?")
# The scan knows a name under bsky.social for a handle, which most of them are.
_DOTTED_HANDLE = re.compile(
    r"(?<![\w/])@(?![\w-]+\.bsky\.social\b)\w+(?:(?:[.@]|-+)\w+)+", re.ASCII
)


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
    """For a platform whose handles hold dots, hyphens or a server."""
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
