"""What columns and files are usually called."""

import re
import unicodedata
from pathlib import PurePath

from scm_spacy.io.tables.base import plain_name
from scm_spacy.lexicon.formats.tables import TERM_NAMES

#: The dimension of ratings that name none.
UNNAMED = "rating"
SET_OF_LABELS = "setoflabels"

# Each list has the likeliest name first.
ITEMS = (
    *(name for name in TERM_NAMES if name != "trait"),
    *("itemid", "wordid", "stimulus", "caseid", "mhccaseid", "unitid", "unit", "id", "rewireid"),
    *("tweetid", "postid", "textid", "sentenceid", "docid", "commentid", "text", "sentence"),
    "instanceid",
)
#: Where a text names the item, one text under two of these ids is two items.
TEXT_IDS = (
    *("instanceid", "exampleid", "stimulusid", "utteranceid", "messageid", "statusid", "idstr"),
    *("sampleid", "sentid", "documentid", "reviewid", "articleid"),
)
RATERS = (
    *(
        f"{who}{ending}"
        for who in ("rater", "annotator", "worker", "coder", "judge", "labeler", "participant")
        for ending in ("id", "", "name", "no", "number", "code")
    ),
    *("prolificpid", "prolificid", "respondentid", "respondent", "subjectid", "subject", "subj"),
    *("pid", "responseid", "completedby", "userid", "user"),
)
RATINGS = (
    *("rating", "score", "answer", "response", "label", "judgement", "judgment", "annotation"),
    *("value", "choice", "vote"),
)
LISTS = (SET_OF_LABELS, "rawratings", *(f"{name}s" for name in RATINGS))
DIMENSIONS = ("dimension", "scale", "question", "construct", "layer")
BEST, WORST = ("bestitem", "best", "most"), ("worstitem", "worst", "least")
HEADERS = frozenset([*ITEMS, *RATERS, *RATINGS, *LISTS, *BEST]) - {"value", "values"}

_KNOWN = {
    "trust": r"trust(worth(y|iness))?",
    "sociability": r"sociab(le|ility)",
    "warmth": r"warm(th)?",
    "competence": r"competen(t|ce)",
    "valence": "valence",
    "arousal": "arousal",
    "dominance": "dominance",
}
_LAYERS = re.compile(r"stereo(type)?|implicit(ness)?|contextual(ity)?|discredit.*")
_BOOKKEEPING = re.compile(
    r"|id|.*_id|index|row|unnamed_\d+|no|example_no|trial|order|block|batch|hit_?id|assignment_?id"
    r"|(assignment_?)?status|approve|reject|split|fold|age|gender|sex|rt|year|(created|updated)_at"
    r"|(\w+_)?(date|time|timestamp|duration|seconds)|duration_\w+|work_?time\w*"
    r"|text|sentence|(comment|note|remark)s?|feedback|level\d"
)
_DERIVED = re.compile(
    r"n|(n|num|number|count)_\w+|(\w+_)?(mean|average|avg|median|total|sum|sd|std|stdev|se|count"
    r"|variance|min|max|maj|majority|gold|soft|consensus|final|adjudicated|agreement)(_\w+)?"
)
_LABELS = re.compile(
    r"(\w+_)?(positive|negative|neutral|neg|neu|mixed|yes|true|maybe|unsure|unclear|(dis)?agree"
    r"|hate(ful|_?speech)?|offensive|abusive|toxic|normal|(rac|sex)is[mt]|spam|favou?r|against"
    r"|entailment|contradiction|anger|fear|sadness|(ir|un)?(relevant|related))(_\w+)?"
)
_ONE_RATER = re.compile(
    r"(rater|annotator|coder|judge|observer|labell?er|worker)(_?\d+|_?[a-r]|_[s-z])"
)
_NUMBERED = re.compile(r"(.*?)(?:(?:^|_)(a|r|rater|annotator|coder|judge))?_?(\d+)")


def snake(name: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(snake(column)))


def is_derived(header: list[str], at: int) -> bool:
    """Whether a column sums up the ratings beside it."""
    name, others = snake(header[at]), set(map(str.lower, header))
    # Max may be a rater, and so may N, after M.
    if (name in ("min", "max") and not {"min", "max"} <= others) or (name == "n" and "m" in others):
        return False
    return bool(_DERIVED.fullmatch(name))


def is_dimension(column: str) -> bool:
    name = dimension_of(column)
    return name in _KNOWN or bool(_LAYERS.fullmatch(name))


def is_rater(column: str) -> bool:
    """Whether a column is named for one of several raters, as `coder_b` and `r2` are."""
    return is_surely_rater(column) or bool((parts := numbered(column)) and parts[1])


def is_surely_rater(column: str) -> bool:
    """`a1` could also be the first item of a questionnaire, but `rater1` could not."""
    return bool(_ONE_RATER.fullmatch(snake(column)))


def is_negation(label: str) -> bool:
    return bool(re.fullmatch(r"(no|not|non)(_\w+)?|neither|none|false", snake(label)))


def is_label(column: str) -> bool:
    """Whether a column has the name of a usual label, which no rater has."""
    return is_negation(column) or bool(_LABELS.fullmatch(snake(column)))


def numbered(column: str) -> tuple[str, str, int] | None:
    """`stereotype_a2` is ("stereotype", "a", 2), and `word7` is ("word", "", 7)."""
    found = _NUMBERED.fullmatch(snake(column))
    return (found[1], found[2] or "", int(found[3])) if found else None


def dimension_of(column: str) -> str:
    """The dimension that a column holds, or "" if its name is only `rating` or the like."""
    if plain_name(column) in (*RATINGS, *LISTS, "q", "labelannotated"):
        return ""
    bare = re.sub(r"_?(rating|score)s?$|^(rating|score)s?_", "", snake(column))
    known = (name for name, pattern in _KNOWN.items() if re.fullmatch(pattern, bare))
    return next(known, ".".join(filter(None, map(snake, column.split(".")))))


def spelled(name: str) -> str:
    """A dimension that the user names, as the answers spell it."""
    return dimension_of(name) or snake(name)


def combined(told: list[str], own: str, columns: int) -> str | list[str]:
    """The dimension that each row's `dimension` cell and a column's own name give together."""
    if not told[0]:
        return own
    return [f"{cell}.{own}" for cell in told] if own and columns > 1 else told


def dimension_in(text: str) -> str:
    """The one known dimension that a question or a file's name mentions, or ""."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = re.sub(r"social[\W_]*warmth", "sociability", words)
    found = {
        name
        for name, pattern in _KNOWN.items()
        if re.search(rf"(?<![a-z])(un|in)?{pattern}(?![a-z])", words)
    }
    # Warmth is in the name of the whole study: `words_of_warmth_trust`.
    found = found - {"warmth"} if found & {"trust", "sociability"} else found
    return found.pop() if len(found) == 1 else ""


def dimension_of_file(file: str, *, words_of_warmth: bool) -> str:
    name = PurePath(file).name
    if not words_of_warmth:
        return dimension_in(name)
    # These files hold one dimension each, so two of them are never pooled.
    patterns = {"trust": "trust|moral", "sociability": "social|sociab", "warmth": "warmth"}
    named = (key for key, pattern in patterns.items() if re.search(pattern, name.lower()))
    return next(named, dimension_in(name) or snake(PurePath(name).stem))
