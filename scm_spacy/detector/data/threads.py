"""Conversations: the reply links between posts, and the context that they give each post.

The four levels of context are those of Pastells et al., section 3.1: the `previous` sentences of
the same comment, the `parent` that it replies to, the `root` of its thread, and the `title` of the
news story or hoax. As in their section 3.2, a missing level is filled from the next one up.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from scm_spacy.errors import ScmError, listing
from scm_spacy.ratings.answers import tidy

#: From the nearest to the widest.
LEVELS = ("previous", "parent", "root", "title")
_ALIASES = {"hoax": "title", "head": "root"} | {str(n): name for n, name in enumerate(LEVELS, 1)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    """One row of a corpus: a post, or one sentence of it. What is not known is empty."""

    text: str
    id: str = ""
    #: Orders the sentences that share an id. None for a whole post.
    position: float | None = None
    parent_id: str = ""
    root_id: str = ""
    thread: str = ""
    #: Where a corpus holds the context itself, not a link to it.
    parent_text: str = ""
    root_text: str = ""
    title: str = ""
    file: str = ""
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(eq=False)
class Message:
    """A whole post, with all its sentences, at its place in the tree of replies."""

    first: Post
    sentences: dict[float, str] = field(default_factory=dict)
    parent: "Message | None" = None
    #: The message itself if it starts its thread, and None if the start is not known.
    root: "Message | None" = None
    #: Why its link to a parent or root leads nowhere.
    fault: str = ""

    @property
    def text(self) -> str:
        return self.before(float("inf"))

    def before(self, position: float) -> str:
        earlier = (text for place, text in sorted(self.sentences.items()) if place < position)
        return " ".join(filter(None, earlier))


def link_replies(posts: Sequence[Post]) -> list[Message]:
    """Build the trees of replies, and return the message that each post belongs to."""
    known: dict[tuple[object, ...], Message] = {}
    messages = []
    for number, post in enumerate(posts):
        whole = post.text if post.position is None else post.title
        key = (post.id, post.thread, post.parent_id, whole) if post.id else (number,)
        message = known.setdefault(key, Message(post))
        message.sentences.setdefault(post.position or 0, post.text)
        messages.append(message)
    by_id = defaultdict(list)
    for message in known.values():
        by_id[message.first.id].append(message)
    for message in known.values():
        if _is_reply(message):
            found = _narrowed(by_id.get(message.first.parent_id, []), message.first)
            if len(found) == 1:
                message.parent = found[0]
            else:
                message.fault = "ambiguous_parent" if found else "missing_parent"
    _find_roots(list(known.values()))
    for message in known.values():
        _take_named_root(message, by_id)
    return messages


def _is_reply(message: Message) -> bool:
    # In DETESTS, a root replies to itself.
    return message.first.parent_id not in ("", message.first.id)


def _narrowed(candidates: list[Message], post: Post) -> list[Message]:
    """The candidates that an id can mean, since ids may restart in each thread, title or file."""
    found = [m for m in candidates if not post.thread or m.first.thread in ("", post.thread)]
    for name in ("title", "file"):
        found = [m for m in found if getattr(m.first, name) == getattr(post, name)] or found
    return found


def _find_roots(messages: list[Message]) -> None:
    """Walk up from each message, and cut the links that go round in a circle."""
    done: set[Message] = set()
    for start in messages:
        path: dict[Message, int] = {}
        current: Message | None = start
        while current and current not in done and current not in path:
            path[current] = len(path)
            current = current.parent
        if current in path:
            for member in list(path)[path[current] :]:
                member.parent, member.fault = None, "cycle"
        for message in reversed(path):
            itself = None if message.fault else message
            message.root = message.parent.root if message.parent else itself
        done.update(path)


def _take_named_root(message: Message, by_id: dict[str, list[Message]]) -> None:
    """A post that names its root keeps it, even where the chain of replies is broken."""
    post = message.first
    if post.root_id:
        found = _narrowed(by_id.get(post.root_id, []), post)
        message.root = found[0] if len(found) == 1 else None
        if message.root is None:
            message.fault = message.fault or "missing_root"
    elif post.thread and (message.root is None or message.root is message):
        # Twitter and Reddit call a thread by the id of its root. Elsewhere, a post of another
        # thread may have that id by chance.
        found = _narrowed(by_id.get(post.thread, []), post)
        if len(found) == 1 and not _is_reply(found[0]):
            message.root = found[0]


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


def parse_levels(given: str | Sequence[str]) -> list[str]:
    """The levels in `parent,root` or `["parent", "root"]`. There are none in `none`."""
    words = re.findall(r"[^\s,+]+", (given if isinstance(given, str) else ",".join(given)).lower())
    levels = [] if words == ["none"] else [_ALIASES.get(word, word) for word in words]
    unknown = [level for level in levels if level not in LEVELS]
    if unknown:
        raise ScmError(
            f"--context names {listing(unknown)}. Give 'none', or some of {listing(LEVELS)}. For "
            "a column that holds the context, give --context-column."
        )
    return list(dict.fromkeys(levels))


def joined(texts: Sequence[str]) -> str:
    return "\n".join(filter(None, texts))


def thread_keys(post: Post, message: Message) -> list[Hashable]:
    """The keys by which `connected_groups` joins posts into threads."""
    relatives = [one for one in (message, message.parent, message.root) if one]
    if post.thread:
        return [*relatives, ("thread", post.thread)]
    named = [("root", post.root_id), ("root_text", post.root_text)]
    if message.fault:
        # Replies to one absent post belong together, and so do the posts of a cycle.
        named = [("parent", post.id), *named, ("parent", post.parent_id)]
    return [*relatives, *((kind, value) for kind, value in named if value)]


def connected_groups(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """Number the items so that all that a chain of shared keys joins have the same number."""
    leaders = list(range(len(keys)))

    def leader(item: int) -> int:
        while leaders[item] != item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    first: dict[Hashable, int] = {}
    for item, own in enumerate(keys):
        for key in own:
            leaders[leader(item)] = leader(first.setdefault(key, item))
    return [leader(item) for item in range(len(keys))]


def text_key(text: str) -> str:
    """A key that is equal for texts that differ only in case, spaces or the coding of accents."""
    return tidy(text).casefold()


def unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)
