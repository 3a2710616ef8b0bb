"""Learn under which keys a JSON file keeps each field.

JSON has no header, and writers leave out the keys that a record has no value for. So a `Plan` is
made from the first records, by treating their dotted keys as the header of a table, and is extended
whenever a later record shows another key that matters. Each record is read by the best keys that it
has itself, so its reading does not depend on its place in the file.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from scm_spacy.errors import ScmError, listing
from scm_spacy.io.dates import DECADE
from scm_spacy.io.json.records import BadRecord, checked_posts, is_list_of, sample_records
from scm_spacy.io.layout import COLUMN_PREFIX, FIELDS, Layout, Request, find_layout
from scm_spacy.io.platforms import PLATFORMS, platform_of
from scm_spacy.io.platforms.base import Post, Record, is_in_schema
from scm_spacy.io.tables.base import plain_name

#: The keys that lead to a value.
KeyPath = tuple[str, ...]
#: The most that any record holds under each path: null, an object, or any other value.
Keys = dict[KeyPath, int]
EMPTY, PARENT, FILLED = range(3)

MAX_PATH = 5
_SAMPLE_BYTES = 1 << 16
_MAX_WATCHED = 500
_REDDIT_KEYS = ("title", "subreddit", "linkid", "parentid", "createdutc")

_plain_key = lru_cache(maxsize=1 << 14)(plain_name)


@dataclass(frozen=True)
class Plan:
    """How to read the records of one file, by the keys that have been seen so far."""

    file: str
    request: Request
    #: The platform that wrote the records. Empty if they are flat, as the rows of a table are.
    platform: str
    #: The key of the list of posts, where each record wraps several.
    wrapper: str | None
    #: Plain names of the keys that would change the plan.
    names: tuple[str, ...]
    #: All keys that have been seen.
    keys: Keys
    layout: Layout
    #: The paths of each column but a platform's own fields. The first that a record has counts.
    paths: dict[str, tuple[KeyPath, ...]]
    #: Other paths to try where a platform's post lacks a field.
    fallbacks: dict[str, tuple[KeyPath, ...]] = field(default_factory=dict)
    #: The keys that spell or lead to one of `names`.
    watched: Keys = field(default_factory=dict)
    #: The error to raise if a key that the user asked for never comes.
    missing: str = ""

    def extended_by(self, records: Iterable[Record]) -> "Plan":
        """The plan that also reads these records. It is this very one if they show nothing new."""
        seen = _keys_in(records, self.names)
        new = {path: kind for path, kind in seen.items() if kind > self.keys.get(path, -1)}
        if not new:
            return self
        return _plan(self.file, self.request, self.platform, self.wrapper, self.keys | new)


#: The plan until a file shows a readable record. Only rejects come of it.
NO_PLAN = Plan(
    "", Request(), "", None, (), {}, Layout("table", {"text": ["?"]}, {}, {}), {"?": (("text",),)}
)


def first_plan(file: str, data: bytes, request: Request) -> Plan:
    """Look at the start of a block of lines, and at all of it only if no text is found there."""
    start = data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or len(data)]
    if len(start) < len(data):
        with suppress(ScmError):
            records = sample_records(start)
            if records:
                return _recognise(file, records, request)
    records = sample_records(data)
    return _recognise(file, records, request) if records else NO_PLAN


def has_text_key(records: Iterable[Record], request: Request) -> bool:
    """Whether some record has a key, at any depth, that is a name for the text."""
    return any(plain_name(name) in request.text_names for name in _columns_in(_keys_in(records)))


def _recognise(file: str, records: list[Record], request: Request) -> Plan:
    wrapper = None
    if not (_platform_posts(records[:1]) or has_text_key(records, request)):
        wrapper = _wrapper_key(file, records[0], request)
    if wrapper:
        lists = [record[wrapper] for record in records if is_list_of(record.get(wrapper), dict)]
        records = [item for items in lists for item in items]
    found = _platform_posts(records)
    if found:
        platform, posts = found
        # Dotted paths start at the post, which may be inside a page.
        keys = _keys_in(post.record for post in posts if post.record)
        return _plan(file, request, platform, wrapper, keys)
    flat = [record for record in records if not platform_of(record)]
    return _plan(file, request, "", wrapper, _keys_in(flat or records))


def _wrapper_key(file: str, record: Record, request: Request) -> str | None:
    """The key of the posts in a record such as `{"users": [{…}], "posts": [{…}, {…}]}`."""
    lists = [key for key, value in record.items() if is_list_of(value, dict)]
    if len(lists) < 2:
        return next(iter(lists), None)
    with_text = [key for key in lists if has_text_key(record[key], request)]
    if len(with_text) == 1:
        return with_text[0]
    cure = "Save each" if with_text else "Name the key of the text with --text-column, or save each"
    raise ScmError(
        f"{file} has several lists that could hold the posts: {listing(with_text or lists)}. "
        f"{cure} list to be read as a file of its own."
    )


def _platform_posts(records: list[Record]) -> tuple[str, list[Post]] | None:
    """The platform and the posts in the records, or None if most are not one platform's."""
    claims = Counter(platform.name for platform in map(platform_of, records) if platform)
    if not claims:
        return None
    source = max(claims, key=claims.__getitem__)
    posts: list[Post] = []
    foreign = 0
    for record in records:
        try:
            posts += checked_posts(platform_of(record) or PLATFORMS[source], record)
        except BadRecord:
            foreign += 1
    return (source, posts) if foreign <= len(records) / 2 else None


def _plan(file: str, request: Request, platform: str, wrapper: str | None, keys: Keys) -> Plan:
    names = _watched_names(request, platform)
    watched = {path: kind for path, kind in keys.items() if plain_path(path) in _prefixes(names)}
    if len(watched) > _MAX_WATCHED:
        raise ScmError(
            f"{file} spells the keys of its fields in over {_MAX_WATCHED} ways. Give each one name."
        )
    columns = _columns_in(keys)
    if platform:
        own_text = plain_name(request.chosen.get("text", "")) in PLATFORMS[platform].text_keys
        asked = replace(request, chosen=request.chosen | {"text": "text"}) if own_text else request
        header = [*FIELDS, *(name for name in columns if name not in FIELDS)]
    else:
        asked, header = request, _flat_header(columns, keys, request)
    layout, missing = _layout(file, header, asked, platform)
    if layout.source == "reddit":
        # Submissions may follow the comments, or the reverse.
        absent = ["body"] if "title" in header else ["body", "selftext", "title"]
        added = [key for key in absent if key not in set(map(plain_name, header))]
        if added:
            layout, missing = _layout(file, header + added, asked, platform)
    needed = {*asked.chosen, *asked.required, *layout.derived.values()}
    if platform and not (PLATFORMS[platform].has_ids or "id" in {*needed, *columns}):
        # The posts are then numbered, as in any file with no ids.
        layout = replace(layout, fields={k: v for k, v in layout.fields.items() if k != "id"})
    layout, paths, fallbacks = _with_paths(layout, columns, asked, platform)
    return Plan(
        file, request, platform, wrapper, names, keys, layout, paths, fallbacks, watched, missing
    )


def _requested_names(request: Request) -> set[str]:
    carried = (name.removeprefix(COLUMN_PREFIX) for name in request.carried)
    key = [request.key] if request.key else []
    return set(map(plain_name, [*request.chosen.values(), *carried, *key]))


def _watched_names(request: Request, platform: str) -> tuple[str, ...]:
    """The plain names of all keys that could hold something that the request needs."""
    asked = _requested_names(request)
    fields = {"id", "retweet", *request.optional, *request.required}
    fields |= {name for name, usual in FIELDS.items() if asked.intersection(usual)}
    if request.carried:  # A calendar unit is made from the date.
        fields.add("date")
    usual = {name for field in fields - {"text"} for name in FIELDS[field]}
    if request.years_suffice or DECADE in asked:
        usual.add("year")
    texts = () if platform else (*request.text_names, *_REDDIT_KEYS)
    return tuple(sorted({*asked, *usual, *texts}))


def _flat_header(columns: dict[str, list[KeyPath]], keys: Keys, request: Request) -> list[str]:
    """The columns, but for those that would only make a field ambiguous."""
    texts = [name for name in columns if plain_name(name) in request.text_names]
    empty = [name for name in texts if all(keys[path] != FILLED for path in columns[name])]
    # A key that is always null is no rival to one that holds text.
    left_out = set(empty) - {"selftext", *request.carried} if len(empty) < len(texts) else set()
    # `user_id` and `user.id` are one field, whose paths include both.
    free = {name for usual in FIELDS.values() for name in usual} - request.text_names
    free -= _requested_names(request)
    best: dict[str, str] = {}
    for name in _by_spelling(columns):
        if plain_name(name) in free and best.setdefault(plain_name(name), name) != name:
            left_out.add(name)
    return [name for name in columns if name not in left_out]


def _by_spelling(names: Iterable[str]) -> list[str]:
    """`id` comes before `_id`, in whichever order the records have them."""
    return sorted(names, key=lambda name: (name != plain_name(name), name))


def _layout(file: str, header: list[str], request: Request, platform: str) -> tuple[Layout, str]:
    """The layout, with empty columns for keys that are yet to come, and the error if none does."""
    try:
        return find_layout(file, header, request, platform), ""
    except ScmError as error:
        first_error = error
    plain = set(map(plain_name, header))
    unnamed = [name for name in request.required if name not in request.chosen]
    wider = [*header, *(name for name in unnamed if plain.isdisjoint(FIELDS[name]))]
    wider += [name for name in request.chosen.values() if plain_name(name) not in plain]
    for name, option in request.carried.items():
        key = name.removeprefix(COLUMN_PREFIX)
        if plain_name(key) not in set(map(plain_name, wider)):
            try:
                find_layout(file, wider, replace(request, carried={name: option}), platform)
            except ScmError:
                wider.append(key)
    try:
        return find_layout(file, wider, request, platform), str(first_error)
    except ScmError:
        raise first_error from None


def _with_paths(
    layout: Layout, columns: dict[str, list[KeyPath]], request: Request, platform: str
) -> tuple[Layout, dict[str, tuple[KeyPath, ...]], dict[str, tuple[KeyPath, ...]]]:
    """The layout, the paths of its columns, and the fallback paths of a platform's fields."""
    spellings: dict[str, list[KeyPath]] = {}
    for name in _by_spelling(columns):
        spellings.setdefault(plain_name(name), []).extend(sorted(columns[name]))

    def spelled(names: Iterable[str]) -> list[KeyPath]:
        return [path for name in names for path in spellings.get(name, ())]

    def paths_of(column: str, others: Iterable[str]) -> tuple[KeyPath, ...]:
        found = [*sorted(columns.get(column, ())), *spelled(others)]
        return tuple(dict.fromkeys(found)) or ((column,),)

    paths, fallbacks, carried = {}, {}, {}
    taken = plain_name(request.chosen.get("text", ""))
    for name, used in layout.fields.items():
        usual = [other for other in FIELDS.get(name, ()) if other != taken]
        for column in used:
            if platform and column in Post._fields:
                if name == column and name not in ("text", "retweet"):
                    schema = PLATFORMS[platform].schema
                    fallback = (path for path in spelled(usual) if not is_in_schema(schema, path))
                    fallbacks[name] = tuple(fallback)
            elif name in request.chosen or (layout.source, name) == ("reddit", "author"):
                paths[column] = paths_of(column, [plain_name(column)])
            else:
                paths[column] = paths_of(column, () if name == "text" else usual)
    for name, column in layout.carried.items():
        own = paths_of(column, [plain_name(column)])
        # A field falls back on other keys, but a column that is kept is copied as written.
        carried[name] = column if paths.get(column, own) == own else f"{column} as written"
        paths[carried[name]] = own
    return replace(layout, carried=carried), paths, fallbacks


def plain_path(path: KeyPath) -> str:
    """The plain name of a path's dotted name, so that `user.id` and `user_id` are one."""
    return "".join(map(_plain_key, path))


def _keys_in(records: Iterable[Record], names: tuple[str, ...] | None = None) -> Keys:
    """The keys of the records, or only those that spell or lead to one of the plain `names`."""
    found: Keys = {}
    starts = None if names is None else _prefixes(names)

    def walk(record: Record, parent: KeyPath, spelled: str) -> None:
        for key, value in record.items():
            longer = spelled + _plain_key(key)
            if starts is not None and (longer == spelled or longer not in starts):
                continue
            path = (*parent, key)
            is_parent = isinstance(value, dict) and len(path) < MAX_PATH
            kind = EMPTY if value is None else FILLED
            found[path] = max(PARENT if is_parent else kind, found.get(path, EMPTY))
            if is_parent:
                walk(value, path, longer)

    for record in records:
        walk(record, (), "")
    return found


def _columns_in(keys: Keys) -> dict[str, list[KeyPath]]:
    """The dotted name of each key that holds values and not only further keys."""
    columns: dict[str, list[KeyPath]] = {}
    for path, kind in keys.items():
        if kind != PARENT:
            columns.setdefault(".".join(path), []).append(path)
    return columns


@lru_cache(maxsize=64)
def _prefixes(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name[:end] for name in names for end in range(1, len(name) + 1))
