"""Notice posts that are not in their lexicon's language.

Low coverage alone shows nothing, since a lexicon may be small or special. So the lexicon must also
be English and the posts plainly not, or the other way round.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.lexicon.loading import load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.languages import ENGLISH, language_names

if TYPE_CHECKING:
    from scm_spacy.studies.totals import Totals

#: The fewest words from which to judge all posts, and those of one cell or target.
_FEWEST_WORDS, _FEWEST_WORDS_IN_PART = 50, 1000
#: Fewer terms that are not English may well be slang or names, and meant for English posts.
_FEWEST_FOREIGN_TERMS = 1000
#: A lexicon of this size is a general one, and matches much of any text in its language.
_GENERAL_TERMS = 5000
_MIXED_SHARE = 0.2


def check_fit(lexicon: Lexicon, totals: Totals, languages: Array, min_coverage: float) -> None:
    """Stop a study if its lexicon does not fit all its posts, or those of a cell or a target.

    `languages` holds the words of each group's posts in each language.
    """
    if not min_coverage:
        return
    sums, shape = totals.by_group, (len(totals.cells), totals.slots, 1 + languages.shape[1])
    counts = np.column_stack([sums.matched.max(axis=0), languages]).reshape(shape)
    parts = {"the posts": (counts[:, 0].sum(axis=0), _FEWEST_WORDS)}
    for cell, own in zip(totals.cells if totals.by else (), counts[:, 0], strict=False):
        values = ", ".join(f"{name} {value}" for name, value in zip(totals.by, cell, strict=True))
        parts[f"the posts with {values}"] = own, _FEWEST_WORDS_IN_PART
    for name, own in zip(totals.targets[1:], counts.sum(axis=0)[1:], strict=False):
        parts[f"the posts on {name}"] = own, _FEWEST_WORDS_IN_PART
    for posts, ((matched, *spoken), fewest) in parts.items():
        words = sum(spoken)
        poor = words >= fewest and matched < min_coverage * words
        bare = matched < min_coverage / 2 * words
        if poor and (misfit := _misfit(lexicon, posts, spoken, bare=bare)):
            raise ScmError(
                f"{misfit} Its coverage of their words is {matched / words:.0%}, and those matches "
                "are by accident. Give a lexicon in their language with --lexicon, or leave them "
                "out, as --language does where posts are tagged. If the lexicon does fit, give "
                "--min-coverage 0."
            )

    _, *spoken = parts["the posts"][0]
    share = sum(spoken[ENGLISH + 1 :]) / max(sum(spoken), _FEWEST_WORDS_IN_PART)
    if share > _MIXED_SHARE and _is_english(lexicon):
        warn(
            f"About {share:.0%} of the words are in posts that do not seem to be English, as the "
            f"lexicon {lexicon.name} is. Where posts are tagged, --language en leaves them out."
        )


def warn_of_misfit(lexicon: Lexicon, spoken: Sequence[int]) -> None:
    """For rows of scores, which pool nothing and may be sorted by language later.

    `spoken` holds the words in each language of the batches that had poor coverage.
    """
    if sum(spoken) >= _FEWEST_WORDS and (misfit := _misfit(lexicon, "many posts", spoken)):
        warn(
            f"{misfit} Their scores mean nothing. Give a lexicon in their language with --lexicon."
        )


def _misfit(
    lexicon: Lexicon, posts: str, spoken: Sequence[int], *, bare: bool = False
) -> str | None:
    """`bare` says that the coverage is so poor that we need not know the posts' language."""
    words, english, foreign = sum(spoken), spoken[ENGLISH], spoken[ENGLISH + 1 :]
    if sum(foreign) > max(2 * english, words / 3) and _is_english(lexicon):
        language = language_names()[ENGLISH + 1 + int(np.argmax(foreign))]
        return f"The lexicon {lexicon.name} is English, but {posts} seem to be in {language}."
    if bare and len(lexicon) >= _GENERAL_TERMS and english < words / 5 and _is_english(lexicon):
        return f"The lexicon {lexicon.name} is English, but {posts} do not seem to be."
    large = len(lexicon) >= _FEWEST_FOREIGN_TERMS
    if english > words / 2 and large and _is_english(lexicon) is False:
        return f"The lexicon {lexicon.name} is not English, but {posts} seem to be in English."
    return None


@lru_cache(maxsize=1)
def _is_english(lexicon: Lexicon) -> bool | None:
    """None if it has no words, as a lexicon of emoji has not."""
    known = set(load_lexicon("open-v1").terms)
    # A stem with a wildcard is no word of any language.
    words = [term for term in lexicon.terms if term.isalpha()]
    return 2 * sum(word in known for word in words) > len(words) if words else None
