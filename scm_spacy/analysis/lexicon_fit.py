"""Stop a study whose posts are not in its lexicon's language.

Low coverage alone shows nothing, since a lexicon may be small or special. So the lexicon must also
be English and the posts plainly not, or the other way round.
"""

import numpy as np

from scm_spacy.analysis.totals import Totals
from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, warn
from scm_spacy.lexicon.loading import load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.languages import ENGLISH, language_names

#: The fewest words from which to judge all posts, and those of one cell or target.
_FEWEST_WORDS, _FEWEST_WORDS_IN_PART = 50, 1000
#: Fewer terms that are not English may well be slang or names, and meant for English posts.
_FEWEST_FOREIGN_TERMS = 1000
_MIXED_SHARE = 0.2


def check_fit(lexicon: Lexicon, totals: Totals, languages: Array, min_coverage: float) -> None:
    """`languages` holds the words of each group's posts in each language."""
    sums, shape = totals.by_group, (len(totals.cells), totals.slots, 2 + languages.shape[1])
    counts = np.column_stack([sums.words, sums.matched.max(axis=0), languages]).reshape(shape)
    parts = {"the posts": (counts[:, 0].sum(axis=0), _FEWEST_WORDS)}
    for cell, own in zip(totals.cells if totals.by else (), counts[:, 0], strict=False):
        values = ", ".join(f"{name} {value}" for name, value in zip(totals.by, cell, strict=True))
        parts[f"the posts with {values}"] = own, _FEWEST_WORDS_IN_PART
    for name, own in zip(totals.targets[1:], counts.sum(axis=0)[1:], strict=False):
        parts[f"the posts on {name}"] = own, _FEWEST_WORDS_IN_PART

    in_english = None
    for posts, ((words, matched, *spoken), fewest) in parts.items():
        if words < fewest or matched >= min_coverage * words:
            continue
        in_english = _is_english(lexicon) if in_english is None else in_english
        english, foreign = spoken[ENGLISH], spoken[ENGLISH + 1 :]
        if in_english and sum(foreign) > max(2 * english, words / 3):
            found = language_names()[ENGLISH + 1 + int(np.argmax(foreign))]
            raise _misfit(lexicon, "is English", posts, found, matched / words)
        if in_english is False and len(lexicon) >= _FEWEST_FOREIGN_TERMS and english > words / 2:
            raise _misfit(lexicon, "is not English", posts, "English", matched / words)

    words, _, *spoken = parts["the posts"][0]
    share = sum(spoken[ENGLISH + 1 :]) / max(words, _FEWEST_WORDS_IN_PART)
    if min_coverage and share > _MIXED_SHARE and _is_english(lexicon):
        warn(
            f"About {share:.0%} of the words are in posts that do not seem to be English, as the "
            f"lexicon {lexicon.name} is. Where posts are tagged, --language en leaves them out."
        )


def _is_english(lexicon: Lexicon) -> bool | None:
    """None if it has no words, as a lexicon of emoji has not."""
    known = set(load_lexicon("open-v1").terms)
    words = [term.rstrip("*") for term in lexicon.terms if term.rstrip("*").isalpha()]
    return 2 * sum(word in known for word in words) > len(words) if words else None


def _misfit(lexicon: Lexicon, its: str, posts: str, language: str, coverage: float) -> ScmError:
    return ScmError(
        f"The lexicon {lexicon.name} {its}, but {posts} seem to be in {language}. Its coverage of "
        f"their words is {coverage:.0%}, and those matches are by accident. Give a lexicon in "
        "their language with --lexicon, or leave them out, as --language does where posts are "
        "tagged. If the lexicon does fit, give --min-coverage 0."
    )
