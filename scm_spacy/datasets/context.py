"""The context of a post, at the four levels of Pastells et al., section 3.1."""

import re
from collections.abc import Sequence

from scm_spacy.datasets.threads import Message, Post
from scm_spacy.errors import ScmError, listing

#: From the nearest to the widest.
LEVELS = ("previous", "parent", "root", "title")
_ALIASES = {"hoax": "title", "head": "root"} | {str(n): name for n, name in enumerate(LEVELS, 1)}


def parse_levels(given: str | Sequence[str]) -> list[str]:
    """The levels in `parent,root` or `["parent", "root"]`. There are none in `none`."""
    words = re.findall(r"[^\s,+]+", (given if isinstance(given, str) else ",".join(given)).lower())
    levels = [] if words == ["none"] else [_ALIASES.get(word, word) for word in words]
    if unknown := [level for level in levels if level not in LEVELS]:
        raise ScmError(
            f"--context names {listing(unknown)}. Give 'none', or some of {listing(LEVELS)}. For "
            "a column that holds the context, give --context-column."
        )
    return list(dict.fromkeys(levels))


def context_of(
    post: Post, message: Message, levels: Sequence[str], *, fill: bool = True
) -> tuple[str, list[str]]:
    """The context, and the level that each of `levels` was taken from ("none" if from none).

    With `fill`, a missing level is taken from the next one up that the post has.
    """
    root = message.root if message.root is not message else None
    texts = {
        "previous": message.before(post.position or 0),
        "parent": post.parent_text or (message.parent.text if message.parent else ""),
        "root": post.root_text or (root.text if root else ""),
        "title": post.title or (root.first.title if root else ""),
    }
    sources = []
    for level in levels:
        allowed = LEVELS[LEVELS.index(level) :] if fill else [level]
        sources.append(next((name for name in allowed if texts[name]), "none"))
    # The parent of a direct reply is the root, and is given once.
    return joined(list(dict.fromkeys(texts.get(name, "") for name in sources))), sources


def joined(texts: Sequence[str]) -> str:
    return "\n".join(filter(None, texts))
