"""Name a lexicon's dimensions after its columns or categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from scm_spacy.errors import ScmError
from scm_spacy.lexicon.model import WCTS

# `Warmth score` and `mean_warmth` are warmth, and must get its threshold and its rule.
_DECORATED = re.compile(rf"(?:mean_?)?({'|'.join(WCTS)}|dominance)(?:_?(?:mean|score|rating))?")
_SIGNS = str.maketrans({"+": " plus ", "-": " minus ", "−": " minus ", "%": " percent "})


def snake_case(heading: str) -> str:
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\W+", "_", folded).strip("_")


def short_name(heading: str) -> str:
    """Without an abbreviation or a decoration: `warmth (W)` and `Warmth score` are `warmth`."""
    name = snake_case(re.sub(r"\(\w\)", "", unicodedata.normalize("NFKC", heading)))
    return known[1] if (known := _DECORATED.fullmatch(name)) else name


def distinct_names(
    file: str, headings: Sequence[str], first_choice: Callable[[str], str] = snake_case
) -> list[str]:
    """Where two would have one name, they keep what tells them apart: `effect_t`, `effect_a`."""
    names = list(map(first_choice, headings))
    for fuller in (_with_brackets, lambda heading: _with_brackets(heading.translate(_SIGNS))):
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else fuller(heading)
            for name, heading in zip(names, headings, strict=True)
        ]
    named: dict[str, str] = {}
    for name, heading in zip(names, headings, strict=True):
        if not name:
            raise ScmError(f"{file}: {heading!r} cannot name a dimension. Use letters or digits.")
        if name in named:
            raise ScmError(
                f"{file} has two columns for {name}: {named[name]!r} and {heading!r}. "
                "Remove or rename one."
            )
        named[name] = heading
    return names


def _with_brackets(heading: str) -> str:
    return short_name(re.sub(r"[()]", " ", unicodedata.normalize("NFKC", heading)))
