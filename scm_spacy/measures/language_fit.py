"""Notice posts that are not in the language of their lexicon, or of a model of English.

Low coverage alone shows nothing, since a lexicon may be small or special. So the lexicon must also
be English and the posts plainly not, or the other way round. Throughout, `by_language` holds the
number of words that are in posts of each language.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.lexicon.loading import load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.languages import ENGLISH, language_names
from scm_spacy.measures.base import in_words

#: `open-v1` matches 40% of the words in English tweets, and 10% or less in French or Spanish ones.
MIN_COVERAGE = 0.2
#: The fewest words from which to judge all posts, and those of one cell or target.
FEWEST_WORDS, FEWEST_WORDS_IN_PART = 50, 1000
#: Fewer terms that are not English may well be slang or names, and meant for English posts.
_FEWEST_FOREIGN_TERMS = 1000
#: A lexicon of this size is a general one, and matches much of any text in its language.
_GENERAL_TERMS = 5000
_MIXED_SHARE = 0.2
_ENGLISH_TAG = re.compile(r"(en|eng|english)([-_].*)?|und|unknown", re.IGNORECASE)
_NAMED_PARTS, _FEWEST_WORDS_TO_NAME = 5, 200


def refuse_misfit(
    lexicon: Lexicon, posts: str, matched: int, by_language: Sequence[int], min_coverage: float
) -> None:
    """Stop a study whose lexicon does not fit some posts. `posts` says which, for the message."""
    words = sum(by_language)
    if matched >= min_coverage * words:
        return
    misfit = _misfit(lexicon, posts, by_language, very_poor=matched < min_coverage / 2 * words)
    if misfit:
        raise ScmError(
            f"{misfit} Its coverage of their words is {matched / words:.0%}, and those matches "
            "are by accident. Give a lexicon in their language with --lexicon, or leave them "
            "out, as --language does where posts are tagged. If the lexicon does fit, give "
            "--min-coverage 0."
        )


def warn_of_mixture(lexicon: Lexicon, by_language: Sequence[int]) -> None:
    share = sum(by_language[ENGLISH + 1 :]) / max(sum(by_language), FEWEST_WORDS_IN_PART)
    if share > _MIXED_SHARE and _is_english(lexicon):
        warn(
            f"About {share:.0%} of the words are in posts that do not seem to be English, as the "
            f"lexicon {lexicon.name} is. Where posts are tagged, --language en leaves them out."
        )


def warn_of_misfit(lexicon: Lexicon, by_language: Sequence[int]) -> None:
    """Rows of scores pool nothing and may be sorted by language later, so they get a warning.

    `by_language` counts only the batches that had poor coverage.
    """
    misfit = sum(by_language) >= FEWEST_WORDS and _misfit(lexicon, "many posts", by_language)
    if misfit:
        warn(
            f"{misfit} Their scores mean nothing. Give a lexicon in their language with --lexicon."
        )


def refuse_other_languages(measure: str, tags: Sequence[str]) -> None:
    """Stop a model of English from being run on the posts that `--language` keeps."""
    others = [tag for tag in tags if not _ENGLISH_TAG.fullmatch(tag)]
    if others:
        raise ScmError(
            f"The model of {measure} reads English only, but --language keeps {listing(others)}. "
            "Give --language en, or use a lexicon in the posts' language."
        )


def warn_of_other_languages(measure: str, parts: Mapping[str, Array]) -> None:
    """Warn if a model of English read much else. `parts` has `by_language` for sets of posts.

    The first set is the whole. The others are named only where the whole is English enough.
    """
    shares = {}
    for number, (posts, by_language) in enumerate(parts.items()):
        foreign, words = by_language[ENGLISH + 1 :].sum(), by_language.sum()
        if foreign > _MIXED_SHARE * max(words, _FEWEST_WORDS_TO_NAME if number else FEWEST_WORDS):
            shares[posts] = foreign / words
            if not number:
                break
    if shares:
        named = [f"{posts} ({share:.0%} of their words)" for posts, share in shares.items()]
        more = [f"{len(named) - _NAMED_PARTS:,} more sets"] * (len(named) > _NAMED_PARTS)
        warn(
            f"The model of {measure} reads English only, but other languages seem to make up much "
            f"of {in_words(named[:_NAMED_PARTS] + more)}. Its scores of such posts mean nothing. "
            "Leave them out, as --language en does where posts are tagged."
        )


def _misfit(
    lexicon: Lexicon, posts: str, by_language: Sequence[int], *, very_poor: bool = False
) -> str | None:
    """With `very_poor` coverage, we need not know which language the posts are in."""
    words, english, foreign = sum(by_language), by_language[ENGLISH], by_language[ENGLISH + 1 :]
    if sum(foreign) > max(2 * english, words / 3) and _is_english(lexicon):
        language = language_names()[ENGLISH + 1 + int(np.argmax(foreign))]
        return f"The lexicon {lexicon.name} is English, but {posts} seem to be in {language}."
    general, large = len(lexicon) >= _GENERAL_TERMS, len(lexicon) >= _FEWEST_FOREIGN_TERMS
    if very_poor and general and english < words / 5 and _is_english(lexicon):
        return f"The lexicon {lexicon.name} is English, but {posts} do not seem to be."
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
