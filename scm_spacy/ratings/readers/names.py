"""What the columns and the files of ratings are usually called.

The tuples hold names as `plain_name` spells them, with the likeliest first. The patterns match
names as `snake` spells them.
"""

import re
import unicodedata
from pathlib import PurePath
from typing import NamedTuple

from scm_spacy.io.tables.base import plain_name
from scm_spacy.lexicon.formats.tables import TERM_NAMES, warmth_file_dimension

#: The column in which Words of Warmth lists each word's ratings.
SET_OF_LABELS = "setoflabels"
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
#: The right answers to gold questions.
ACCEPTED = (
    *(
        f"{right}{what}"
        for right in ("accepted", "acceptable", "gold", "correct", "expected")
        for what in ("", "answer", "answers", "rating", "ratings", "label", "labels")
    ),
    *LISTS,
    *RATINGS,
)
DIMENSIONS = ("dimension", "scale", "question", "construct", "layer")
BEST, WORST = ("bestitem", "best", "most"), ("worstitem", "worst", "least")
#: A row that has one of these is the header.
HEADERS = frozenset([*ITEMS, *RATERS, *RATINGS, *LISTS, *BEST]) - {"value", "values"}

_KNOWN_DIMENSIONS = {
    "trust": r"trust(worth(y|iness))?",
    "sociability": r"sociab(le|ility)",
    "warmth": r"warm(th)?",
    "competence": r"competen(t|ce)",
    "valence": "valence",
    "arousal": "arousal",
    "dominance": "dominance",
}
_STEREOHOAX_LAYERS = re.compile(r"stereo(type)?|implicit(ness)?|contextual(ity)?|discredit.*")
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


class Numbered(NamedTuple):
    """`stereotype_a2` is ("stereotype", "a", 2), and `word7` is ("word", "", 7)."""

    stem: str
    rater_prefix: str
    number: int


def snake(name: str) -> str:
    """A name in snake case: `Worker ID` is `worker_id`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def numbered(name: str) -> Numbered | None:
    match = _NUMBERED.fullmatch(snake(name))
    return Numbered(match[1], match[2] or "", int(match[3])) if match else None


def is_bookkeeping(name: str) -> bool:
    """Whether a column holds ids, times, comments or the like, and so no answers."""
    return bool(_BOOKKEEPING.fullmatch(snake(name)))


def is_derived(header: list[str], column: int) -> bool:
    """Whether a column sums up the ratings beside it, as `mean` and `majority` do."""
    name, others = snake(header[column]), set(map(str.lower, header))
    # Max may be a rater, and so may N, after M.
    if (name in ("min", "max") and not {"min", "max"} <= others) or (name == "n" and "m" in others):
        return False
    return bool(_DERIVED.fullmatch(name))


def is_surely_rater(name: str) -> bool:
    """`rater1` and `coder_b` can only be raters."""
    return bool(_ONE_RATER.fullmatch(snake(name)))


def is_rater(name: str) -> bool:
    """Also `r2` and `a1`, though these could be the items of a questionnaire."""
    parts = numbered(name)
    return is_surely_rater(name) or bool(parts and parts.rater_prefix)


def is_one_raters(name: str) -> bool:
    """Also `label_1` and `rating2`, which hold one rater's answers without naming the rater."""
    parts = numbered(name)
    return is_rater(name) or bool(parts and plain_name(parts.stem) in (*RATERS, *RATINGS, *LISTS))


def is_negation(label: str) -> bool:
    return bool(re.fullmatch(r"(no|not|non)(_\w+)?|neither|none|false", snake(label)))


def is_label(name: str) -> bool:
    """Whether a column has the name of a usual label, which no rater has."""
    return is_negation(name) or bool(_LABELS.fullmatch(snake(name)))


def is_dimension(name: str) -> bool:
    dimension = dimension_of(name)
    return dimension in _KNOWN_DIMENSIONS or bool(_STEREOHOAX_LAYERS.fullmatch(dimension))


def dimension_of(name: str) -> str:
    """The dimension that a column holds, or "" if its name is only `rating` or the like."""
    if plain_name(name) in (*RATINGS, *LISTS, "q", "labelannotated"):
        return ""
    bare = re.sub(r"_?(rating|score)s?$|^(rating|score)s?_", "", snake(name))
    known = (key for key, pattern in _KNOWN_DIMENSIONS.items() if re.fullmatch(pattern, bare))
    return next(known, ".".join(filter(None, map(snake, name.split(".")))))


def spelled(dimension: str) -> str:
    """A dimension that the user names, as the table of answers spells it."""
    return dimension_of(dimension) or snake(dimension)


def dimension_in(text: str) -> str:
    """The one known dimension that a question or a file's name mentions, or ""."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = re.sub(r"social[\W_]*warmth", "sociability", words)
    mentioned = {
        name
        for name, pattern in _KNOWN_DIMENSIONS.items()
        if re.search(rf"(?<![a-z])(un|in)?{pattern}(?![a-z])", words)
    }
    if mentioned & {"trust", "sociability"}:
        mentioned.discard("warmth")  # It names the whole study, as in `words_of_warmth_trust`.
    return mentioned.pop() if len(mentioned) == 1 else ""


def dimension_of_file(file: str, *, words_of_warmth: bool) -> str:
    name = PurePath(file).name
    if not words_of_warmth:
        return dimension_in(name)
    # Each of these files holds a dimension of its own, so two of them are never pooled.
    return warmth_file_dimension(name) or dimension_in(name) or snake(PurePath(name).stem)
