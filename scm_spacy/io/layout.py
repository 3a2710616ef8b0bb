"""Decide which columns hold a post's text, id, author, date and other fields."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.dates import CALENDAR_UNITS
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
        "language": "language lang",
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

    #: `twarc-csv`, `reddit`, a platform, or `table`.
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

    @property
    def columns(self) -> list[str]:
        used = [column for columns in self.fields.values() for column in columns]
        return list(dict.fromkeys([*used, *self.carried.values()]))


def find_layout(file: str, header: Sequence[str], request: Request, source: str = "") -> Layout:
    """`source` names a platform, whose header starts with the fields themselves."""
    plain = {plain_name(name) for name in header}
    kind = source or _kind_of_table(plain)

    def column(name: str) -> str | None:
        position = find_column(file, header, name)
        return None if position is None else header[position]

    def missing(name: str, option: str) -> ScmError:
        return ScmError(
            f"{file} has no column {name!r} for {option}. Its columns are {column_listing(header)}."
        )

    def columns_of(name: str) -> list[str]:
        if name in request.chosen:
            if (chosen := column(request.chosen[name])) is None:
                raise missing(request.chosen[name], f"--{name}-column")
            return [name] if source and name == "text" and chosen in _OWN_TEXT else [chosen]
        if source:
            return [name]
        if name == "text":
            return _text_columns(file, header, kind)
        if kind == "reddit" and name == "author" and "author" in plain:
            return [column("author") or "author"]
        # A column named `user` is no author if the user says that it holds the text.
        free = plain - {plain_name(request.chosen.get("text", ""))}
        usual = next((usual for usual in FIELDS[name] if usual in free), None)
        return [found] if usual and (found := column(usual)) else []

    def is_field(name: str) -> bool:
        """Whether carrying the column means the field as it was read, not the raw cells."""
        if source:
            return name in FIELDS
        mended = name == "text" or (name == "author" and kind == "reddit")
        return mended and name in columns_of(name)

    def is_from_date(name: str, option: str) -> bool:
        """Whether a calendar unit is worked out from the date, or is a column of the file."""
        if "date" in request.chosen or not (own := column(name)):
            return True
        if option != "--by":
            return False
        dates = columns_of("date")
        has_year = column("year") and "year" not in map(str.lower, request.carried)
        if dates and name.lower() == "year":
            warn(
                f"--by {name} takes the column {own!r}, not the year of {dates[0]!r}. "
                f"For that, give --date-column {shlex.quote(dates[0])}."
            )
        elif dates:
            # A file's own week is usually 1 to 53, which would pool the years.
            warn(
                f"--by {name} takes the {name.lower()} of {dates[0]!r}, with its year, not the "
                f"column {own!r}. For that column, give --by {COLUMN_PREFIX}{name}."
            )
            return True
        elif has_year:
            warn(f"--by {name} takes the column {own!r}, across years. Add --by year to part them.")
        return False

    carried, derived, required = {}, {}, dict(request.required)
    for name, option in request.carried.items():
        unit = name.lower()
        alias = next((key for key, usual in FIELDS.items() if plain_name(name) in usual), None)
        if name.startswith(COLUMN_PREFIX) and name not in header:
            if not (own := column(name.removeprefix(COLUMN_PREFIX))):
                raise missing(name.removeprefix(COLUMN_PREFIX), option)
            carried[name] = own
        elif unit in CALENDAR_UNITS and is_from_date(name, option):
            derived[name], required["date"] = unit, f"{option} {name}"
        elif (found := column(name)) and not is_field(found):
            carried[name] = found
        elif alias and columns_of(alias):
            derived[name], required[alias] = alias, option
        elif alias == "retweet":  # With no column for it, the text tells.
            derived[name] = alias
        else:
            raise missing(name, option)

    wanted = ["text", "id", "retweet", *request.optional, *required]
    for name in request.chosen:
        columns_of(name)
    fields = {name: used for name in wanted if (used := columns_of(name))}
    for name, option in required.items():
        if name not in fields:
            cure = f"Name it with --{name}-column. " if name == "date" else ""
            raise ScmError(
                f"{file} has no {name} column, which {option} needs. {cure}"
                f"Its columns are {column_listing(header)}."
            )
    if source:
        fields["cut_short"] = ["cut_short"]
    elif kind == "reddit" and "text" not in request.chosen and (title := column("title")):
        # Beside a comment, a title is that of the submission, which someone else wrote.
        is_comments = "selftext" not in plain and plain & {"linkid", "parentid"}
        fields |= {} if is_comments else {"title": [title]}
    return Layout(kind, fields, carried, derived, request.date_order)


_OWN_TEXT = (
    "full_text",
    "content",
    "commit.record.text",
    "payload.record.text",
    "data.text",
    "tweet.full_text",
)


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
    candidates = usual if len(named(["text"])) else [*full[:1], *usual]
    if len(candidates) == 1:
        return full or usual
    problem = f"could have its text in any of {listing(candidates)}" if candidates else ""
    problem = problem or f"has no usual name for the text among {column_listing(header)}"
    raise ScmError(f"{file} {problem}. Name the column with --text-column.")
