"""Decide which columns hold a post's text, id, author, date and other fields.

A `Request` says what a command needs of each post. `find_layout` meets it with the header of one
file, by the columns that the user chose and otherwise by the usual names, and gives a `Layout`.
Names are compared as `plain_name` gives them: without case, spaces or punctuation.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.dates import CALENDAR_UNITS, DECADE
from scm_spacy.io.tables.base import column_listing, find_column, plain_name
from scm_spacy.io.text import codec_name

#: The usual names of each field's column, best first.
FIELDS = {
    name: [plain_name(column) for column in columns.split()]
    for name, columns in {
        "text": "text tweet tweet_text body content raw_content message post post_text comment "
        "comment_text sentence",
        # In a table of comments, `post_id` is the post that they all answer.
        "id": "id_str tweet_id status_id id comment_id message_id entry_id post_id",
        "author": "author_id user.id_str user_id author user username screen_name user.screen_name "
        "author.username author.name author.handle handle",
        "date": "created_at created_utc date datetime timestamp tweet_created created posted_at "
        "published_at created_time time",
        "language": "language lang language_code lang_code tweet_language tweet_lang",
        "place": "place place.full_name geo.full_name city",
        "country": "country_code country place.country_code geo.country_code",
        "reply_to": "reply_to referenced_tweets.replied_to.id in_reply_to_status_id_str "
        "in_reply_to_status_id in_reply_to_tweet_id in_reply_to_id parent_id",
        "conversation": "conversation conversation_id link_id thread_id",
        "retweet": "retweet is_retweet referenced_tweets.retweeted.id retweeted_status.id_str "
        "retweeted_status.id retweet_id retweet_status_id",
    }.items()
}
#: Before a name, this asks for the file's own column, as in `--by column:week`.
COLUMN_PREFIX = "column:"
#: The usual names of the column by which a table of metadata is joined, best first.
FILE_KEYS = ["file", "filename", "filepath", "path", "textfile"]
ID_KEYS = [*FIELDS["id"], "docid", "documentid", "textid", "docname", "document", "doc"]
#: Before a name, this marks a column of the metadata.
JOINED = "metadata: "
#: The name under which a file's own column is carried, if the metadata is joined by it.
KEY = "(key)"
#: The `source` of a text file that is one document.
DOCUMENT = "document"
# Where a flattened tweet has these, its `text` may be cut short. Best first.
_FULL_TEXTS = [
    plain_name(parent + column)
    for parent in ("retweeted_status.", "")
    for column in (
        "extended_tweet.full_text",
        "note_tweet.text",
        "note_post.text",
        "full_text",
        "text",
    )
]


@dataclass(frozen=True)
class Request:
    """What to read of each post, beside its text and id."""

    #: Columns that the user chose for `text`, `id`, `author` and `date`.
    chosen: dict[str, str] = field(default_factory=dict)
    #: Fields to read where there is a column for them.
    optional: tuple[str, ...] = ()
    #: Fields that must be there, each with the option that needs it.
    required: dict[str, str] = field(default_factory=dict)
    #: Columns, fields or calendar units to carry along, each with the option that asks for it.
    carried: dict[str, str] = field(default_factory=dict)
    date_order: str | None = None
    #: How the bytes of a text file are read, if the user says.
    encoding: str | None = None
    #: False if a table starts with its first post.
    header: bool = True
    #: Whether the command has `--no-header`, which a message may then advise.
    has_header_option: bool = True
    #: Whether the filters on dates are by whole years, so that a column of years will do.
    years_suffice: bool = False
    #: The value of the field `file`. It is empty for a DataFrame.
    file: str = ""
    #: The columns of the metadata, and the one among them that it is joined by.
    joined: tuple[str, ...] = ()
    key: str = ""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            codec_name(self.encoding)

    @property
    def text_names(self) -> set[str]:
        """Plain names that mark the header of a table of posts."""
        if "text" in self.chosen:
            return {plain_name(self.chosen["text"])}
        return {*FIELDS["text"], *_FULL_TEXTS, "selftext"}


@dataclass(frozen=True)
class Layout:
    """Where one file keeps what was requested."""

    #: A platform, or the kind of table: `twarc-csv`, `reddit`, `bluesky-table` or just `table`.
    source: str
    #: The columns of each field. The first that has a value counts.
    fields: dict[str, list[str]]
    #: The column of each carried name.
    carried: dict[str, str]
    #: Carried names that are made from a field.
    derived: dict[str, str]
    date_order: str | None = None
    #: The delimiter of a delimited text file. None for any other source.
    separator: str | None = None
    #: Whether the file is plain text, with a post on each line.
    is_lines: bool = False
    #: The value of the field `file`, if it is carried.
    file: str = ""
    #: The fields and the carried names that the metadata has, each with its column there.
    joined_fields: dict[str, str] = field(default_factory=dict)
    joined_carried: dict[str, str] = field(default_factory=dict)
    #: What the metadata is joined by: `file`, `id`, or `KEY`.
    joined_by: str = ""

    @property
    def columns(self) -> list[str]:
        used = [column for columns in self.fields.values() for column in columns]
        return list(dict.fromkeys([*used, *self.carried.values()]))


def find_layout(file: str, header: Sequence[str], request: Request, platform: str = "") -> Layout:
    """Find the requested columns, or stop. A `platform`'s header starts with the fields' names."""
    return _Finder(file, header, request, platform).layout()


class _Finder:
    def __init__(self, file: str, header: Sequence[str], request: Request, platform: str) -> None:
        self.file, self.header, self.request, self.platform = file, header, request, platform
        self.plain_names = {plain_name(name) for name in header}
        self.source = platform or _kind_of_table(self.plain_names)
        self.all_columns = list(dict.fromkeys([*header, *request.joined]))

    def layout(self) -> Layout:
        request = self.request
        carried, derived, required = self._carried()
        for name in request.chosen:  # A chosen column must exist, even if it is not needed.
            self._field_columns(name)
        is_for_filter = "date" in required and "date" not in derived.values()
        is_for_filter &= not any(unit in CALENDAR_UNITS for unit in derived.values())
        if is_for_filter and request.years_suffice and not self._field_columns("date"):
            required["year" if self._column("year") else "date"] = required.pop("date")
        wanted = ["text", "id", "retweet", *request.optional, *required]
        found = {name: self._field_columns(name) for name in wanted}
        fields = {name: columns for name, columns in found.items() if columns}
        for name, option in required.items():
            if name not in fields:
                cure = {
                    "date": "Name it with --date-column. ",
                    "language": "If all posts are in one language, give only its --lexicon. ",
                }.get(name, "")
                raise ScmError(
                    f"{self.file} has no {name} column, which {option} needs. {cure}"
                    f"Its columns are {column_listing(self.all_columns)}."
                )
        if self.platform:
            fields["cut_short"] = ["cut_short"]
        elif self.source == "reddit" and "text" not in request.chosen:
            # Beside a comment, a title is that of the submission, which someone else wrote.
            names, title = self.plain_names, self._own_column("title")
            if title and ("selftext" in names or names.isdisjoint({"linkid", "parentid"})):
                fields["title"] = [title]
        joined_fields = _take_joined({name: columns[0] for name, columns in fields.items()})
        joined_carried = _take_joined(carried)
        carried = {name: column for name, column in carried.items() if name not in joined_carried}
        joined_by = self._joined_by(fields) if request.key else ""
        if joined_by == KEY:
            carried[KEY] = str(self._own_column(request.key))
        return Layout(
            self.source,
            {name: columns for name, columns in fields.items() if name not in joined_fields},
            carried,
            derived,
            request.date_order,
            file=request.file if "file" in derived.values() else "",
            joined_fields=joined_fields,
            joined_carried=joined_carried,
            joined_by=joined_by,
        )

    def _joined_by(self, fields: dict[str, list[str]]) -> str:
        """A column that is named as the key comes first. Otherwise the key's name tells."""
        key = self.request.key
        own = self._own_column(key)
        if own and own not in fields.get("id", ()):
            return KEY
        if own or not self.request.file:
            return "id"
        return "file" if plain_name(key) in FILE_KEYS or "id" not in fields else "id"

    def _carried(self) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
        """The carried names that are columns, those made from fields, and the required fields."""
        carried, derived, required = {}, {}, dict(self.request.required)
        for name, option in self.request.carried.items():
            alias = next((key for key, usual in FIELDS.items() if plain_name(name) in usual), None)
            if name.startswith(COLUMN_PREFIX) and name not in self.header:
                carried[name] = self._required_column(name.removeprefix(COLUMN_PREFIX), option)
            elif name.lower() in CALENDAR_UNITS and self._is_from_date(name, option):
                derived[name], required["date"] = name.lower(), f"{option} {name}"
            elif name.lower() == DECADE and not self._column(name):
                has_year = "date" not in self.request.chosen and self._column("year")
                derived[name], required["year" if has_year else "date"] = DECADE, f"{option} {name}"
            elif name.lower() == "file" and self.request.file and not self._own_column(name):
                derived[name] = "file"
            elif (column := self._column(name)) and not self._is_field(column):
                carried[name] = column
            elif alias and self._field_columns(alias):
                derived[name], required[alias] = alias, option
            elif alias == "retweet":  # With no column for it, the text tells.
                derived[name] = alias
            else:
                raise self._missing(name, option)
        return carried, derived, required

    def _field_columns(self, name: str) -> list[str]:
        chosen = self.request.chosen
        if name in chosen:
            own = self._own_column(chosen[name]) if name in ("text", "id") else None
            return [own or self._required_column(chosen[name], f"--{name}-column")]
        if name == "year":
            return [self._required_column(name, "--by decade")]
        if self.platform:
            return [name]
        if name == "text":
            return _text_columns(self.file, self.header, self.source)
        if self.source == "reddit" and name == "author" and "author" in self.plain_names:
            return [self._own_column("author") or "author"]
        # A column named `user` is no author if the user says that it holds the text.
        names = self.header if name == "id" else self.all_columns
        free = set(map(plain_name, names)) - {plain_name(chosen.get("text", ""))}
        find = self._own_column if name == "id" else self._column
        best = next((find(usual) for usual in FIELDS[name] if usual in free), None)
        return [best] if best else []

    def _is_field(self, column: str) -> bool:
        """Whether carrying a column means the field as it was read, and not the raw cells."""
        if self.platform:
            return column in FIELDS
        is_repaired = column == "text" or (column == "author" and self.source == "reddit")
        return is_repaired and column in self._field_columns(column)

    def _is_from_date(self, unit: str, option: str) -> bool:
        """Whether a calendar unit is worked out from the date, or is a column of the file."""
        own = None if "date" in self.request.chosen else self._column(unit)
        if not own:
            return True
        if option != "--by":
            return False
        dates = self._field_columns("date")
        has_year = self._column("year") and "year" not in map(str.lower, self.request.carried)
        if dates and unit.lower() == "year":
            warn(
                f"--by {unit} takes the column {own!r}, not the year of {dates[0]!r}. "
                f"For that, give --date-column {shlex.quote(dates[0].removeprefix(JOINED))}."
            )
        elif dates:
            # A file's own week is usually 1 to 53, which would pool the years.
            warn(
                f"--by {unit} takes the {unit.lower()} of {dates[0]!r}, with its year, not the "
                f"column {own!r}. For that column, give --by {COLUMN_PREFIX}{unit}."
            )
            return True
        elif has_year:
            warn(f"--by {unit} takes the column {own!r}, across years. Add --by year to part them.")
        return False

    def _column(self, name: str) -> str | None:
        """A column of the metadata, with `JOINED` before it, or else one of the file."""
        own, joined = self._own_column(name), self.request.joined
        position = find_column("The metadata", joined, name)
        if position is None:
            return own
        if own and (joined[position] == self.request.key or plain_name(own) in ("id", "text")):
            return own
        if own:
            warn(f"Both the input and the metadata have a column {own!r}. The metadata's is used.")
        return JOINED + joined[position]

    def _own_column(self, name: str) -> str | None:
        position = find_column(self.file, self.header, name)
        return None if position is None else self.header[position]

    def _required_column(self, name: str, option: str) -> str:
        column = self._column(name)
        if column is None:
            raise self._missing(name, option)
        return column

    def _missing(self, name: str, option: str) -> ScmError:
        where = f"{self.file}, with its metadata," if self.request.joined else self.file
        return ScmError(
            f"{where} has no column {name!r} for {option}. "
            f"Its columns are {column_listing(self.all_columns)}."
        )


def _take_joined(columns: dict[str, str]) -> dict[str, str]:
    return {name: x.removeprefix(JOINED) for name, x in columns.items() if x.startswith(JOINED)}


def _kind_of_table(plain: set[str]) -> str:
    if plain_name("referenced_tweets.replied_to.id") in plain:
        return "twarc-csv"
    if "selftext" in plain or ("body" in plain and plain & {"subreddit", "linkid", "createdutc"}):
        return "reddit"
    if plain >= {"uri", "cid"} or plain & {"did", "authordid"}:
        return "bluesky-table"
    return "table"


def _text_columns(file: str, header: Sequence[str], kind: str) -> list[str]:
    def named(names: Sequence[str]) -> list[str]:
        return [column for name in names for column in header if plain_name(column) == name]

    if kind == "reddit":
        return named(["body", "selftext"])
    full, usual = named(_FULL_TEXTS), named(FIELDS["text"])
    candidates = usual if named(["text"]) else [*full[:1], *usual]
    if len(candidates) == 1:
        return full or usual
    if candidates:
        problem = f"could have its text in any of {listing(candidates)}"
    else:
        problem = f"has no usual name for the text among {column_listing(header)}"
    lists_files = not candidates and named(FILE_KEYS)
    other = " If the table describes text files, give it as --metadata." if lists_files else ""
    raise ScmError(f"{file} {problem}. Name the column with --text-column.{other}")
