"""Notice posts that are not in the language of their lexicon, or of a model of English.

There are two kinds of evidence: the posts' language tags, and their function words. Tags may be
wrong, or be of something else, so they only warn.

For an English lexicon, or one of no known language, low coverage alone shows nothing, since it may
be small or special. So the lexicon must also be English and the posts plainly not, or the other way
round. Spanish, French and Italian share so many words that high coverage shows nothing either, and
there the function words decide. Throughout, `by_language` holds the number of words that are in
posts of each language.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError, in_words, listing, warn
from scm_spacy.io.cells import MISSING_NAME
from scm_spacy.lexicon import model
from scm_spacy.lexicon.languages import Language, find_language, language_code, rules_of
from scm_spacy.lexicon.loading import load_lexicon
from scm_spacy.lexicon.model import Lexicon
from scm_spacy.matching.languages import ENGLISH, guess_languages, language_names
from scm_spacy.matching.words import find_words

#: `open-v1` matches 40% of the words in English tweets, and 10% or less in French or Spanish ones.
MIN_COVERAGE = 0.2
#: The fewest words from which to judge all posts, and those of one cell or target.
FEWEST_WORDS, FEWEST_WORDS_IN_PART = 50, 1000
#: Fewer terms that are not English may well be slang or names, and meant for English posts.
_FEWEST_FOREIGN_TERMS = 1000
#: A lexicon of this size is a general one, and matches much of any text in its language.
_GENERAL_TERMS = 5000
_MIXED_SHARE = 0.2
#: A slow model need not read to the end if this share of so many first words is not English.
_EARLY_SHARE, _EARLY_WORDS = 0.8, 50_000
#: Tags that name no language. Twitter's start with `q`, for posts of only links, tags or emoji.
_NO_LANGUAGE = re.compile(r"und|unk|unknown|undefined|other|zxx|art|mul|xx|q[a-t][a-z]|[^a-z]*")
_NAMED_PARTS, _FEWEST_WORDS_TO_NAME = 5, 200


def refuse_misfit(
    lexicon: Lexicon, posts: str, matched: int, by_language: Sequence[int], min_coverage: float
) -> None:
    """Stop a study whose lexicon does not fit some posts. `posts` says which, for the message."""
    words = sum(by_language)
    if matched >= min_coverage * words and not rules_of(lexicon):
        return
    misfit = _misfit(lexicon, posts, by_language, very_poor=matched < min_coverage / 2 * words)
    if misfit:
        raise ScmError(
            f"{misfit} Its coverage of their words is {matched / words:.0%}, and those matches "
            f"are by accident. {_way_on(lexicon, by_language)}, or leave them out, as --language "
            "does where posts are tagged. If the lexicon does fit, give --min-coverage 0."
        )


def warn_of_mixture(lexicon: Lexicon, by_language: Sequence[int]) -> None:
    language = rules_of(lexicon)
    others = _others(language, by_language)
    share = others.sum() / max(sum(by_language), FEWEST_WORDS_IN_PART)
    if share > _MIXED_SHARE and (language or _is_english(lexicon)):
        name, code = (language.name, language.code) if language else ("English", model.ENGLISH)
        warn(
            f"About {share:.0%} of the words are in posts that do not seem to be {name}, as the "
            f"lexicon {lexicon.name} is. Where posts are tagged, --language {code} leaves them out."
        )
    elif share > _MIXED_SHARE and not lexicon.language and (seen := _likeliest(others)[1]):
        warn(
            f"The posts seem to be in {seen.name}, but {lexicon.name} names no language, so it was "
            "matched without that language's inflections, elisions and negators. Give it one, "
            f"with `scm lexicon install --language {seen.code}` or in load_lexicon."
        )


def warn_of_misfit(lexicon: Lexicon, by_language: Sequence[int]) -> None:
    """Rows of scores pool nothing and may be sorted by language later, so they get a warning.

    For an English lexicon, `by_language` counts only the batches that had poor coverage.
    """
    misfit = sum(by_language) >= FEWEST_WORDS and _misfit(lexicon, "many posts", by_language)
    if misfit:
        warn(f"{misfit} Their scores mean nothing. {_way_on(lexicon, by_language)}.")
    elif rules_of(lexicon) or (any(by_language[ENGLISH + 1 :]) and _is_english(lexicon) is False):
        warn_of_mixture(lexicon, by_language)


def warn_of_sample(lexicon: Lexicon, texts: Sequence[str]) -> None:
    """A sample that is drawn by another language's rules is not one of the study's passages."""
    words = find_words(texts)
    by_language = np.bincount(guess_languages(words), words.lengths(), len(language_names()))
    counts = by_language.astype(int).tolist()
    _, seen = _likeliest(_others(rules_of(lexicon), counts))
    if seen and sum(counts) >= FEWEST_WORDS and _misfit(lexicon, "", counts):
        warn(
            f"The passages seem to be in {seen.name}, but their mentions were not found by its "
            f"rules. Give the study's lexicon here too, such as --lexicon {seen.lexicon_name}."
        )


def warn_of_tags(lexicon: Lexicon, tags: Mapping[str, int]) -> None:
    """Warn if any post is tagged with another language than the lexicon's. `tags` counts posts."""
    codes = _by_code(tags)
    own = lexicon.language or model.ENGLISH
    if not codes.keys() - {own}:
        return
    if not lexicon.language and not _is_english(lexicon):
        # Its language is not known, but it can hardly be more than one.
        if len(codes) > 1:
            warn(
                f"The posts are tagged with several languages ({_counted(codes)}), and all were "
                f"scored with {lexicon.name}. Keep those that it fits with --language."
            )
        return
    others = Counter({code: posts for code, posts in codes.items() if code != own})
    commonest = others.most_common(1)[0][0]
    has_lexicon = commonest == model.ENGLISH or find_language(commonest)
    apart = f", and score the others apart, as with --language {commonest}" if has_lexicon else ""
    warn(
        f"{others.total():,} of {sum(tags.values()):,} tagged posts are in another language than "
        f"the lexicon {lexicon.name} ({_counted(others)}), so their scores mean nothing. Leave "
        f"them out with --language {own}{apart}{_lexicon_option(commonest)}."
    )


def refuse_other_languages(
    measure: str, tags: Sequence[str], lexicon: Lexicon | None = None
) -> None:
    """Stop a model of English from being run on the posts of `--language`, or of the `lexicon`."""
    others = [tag for tag in tags if _by_code({tag: 1}).keys() - {model.ENGLISH}]
    if others:
        raise ScmError(
            f"The model of {measure} reads English only, but --language keeps {listing(others)}. "
            "Give --language en, or use a lexicon in the posts' language."
        )
    language = lexicon and rules_of(lexicon)
    if lexicon and language:
        raise ScmError(
            f"The model of {measure} reads English only, but the lexicon {lexicon.name} is "
            f"{language.name}. Leave out the model, and study the posts with the lexicon alone."
        )


class EnglishCheck:
    """Watches the posts that a model of English reads for its rows. `tags` are those it keeps."""

    def __init__(self, measure: str, tags: Sequence[str]) -> None:
        refuse_other_languages(measure, tags)
        self._measure, self._by_language = measure, np.zeros(len(language_names()))

    def add(self, languages: Array, words: Array) -> None:
        """Count each post's words, and stop as soon as it is plain that they are not English."""
        by_language = self._by_language
        np.add.at(by_language, languages, words)
        total = by_language.sum()
        if total >= _EARLY_WORDS and by_language[ENGLISH + 1 :].sum() > _EARLY_SHARE * total:
            raise _not_english(self._measure, "the first posts", by_language)

    def finish(self, tags: Mapping[str, int]) -> None:
        """`tags` counts the posts that were tagged with each language."""
        warn_of_other_languages(self._measure, {"the posts": self._by_language})
        others = _by_code(tags)
        del others[model.ENGLISH]
        if others:
            warn(
                f"The model of {self._measure} reads English only, but {others.total():,} posts "
                f"are tagged with another language ({_counted(others)}). Its scores of them mean "
                "nothing. Leave them out with --language en."
            )


def warn_of_other_languages(measure: str, parts: Mapping[str, Array]) -> None:
    """Warn if a model of English read much else. `parts` has `by_language` for sets of posts.

    The first set is the whole, which is refused if it is mostly not English. The others are named
    only where the whole is English enough.
    """
    shares = {}
    for number, (posts, by_language) in enumerate(parts.items()):
        foreign, words = by_language[ENGLISH + 1 :].sum(), by_language.sum()
        if not number and foreign > max(2 * by_language[ENGLISH], max(words, FEWEST_WORDS) / 2):
            raise _not_english(measure, posts, by_language)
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


def _not_english(measure: str, posts: str, by_language: Array) -> ScmError:
    name, language = _likeliest(_others(None, by_language.tolist()))
    instead = f"--lexicon {language.lexicon_name}" if language else "a lexicon in their language"
    return ScmError(
        f"The model of {measure} reads English only, but {posts} seem to be in {name}. Score them "
        f"with {instead} instead, or keep the English ones, as --language en does where posts are "
        "tagged."
    )


def _misfit(
    lexicon: Lexicon, posts: str, by_language: Sequence[int], *, very_poor: bool = False
) -> str | None:
    """With `very_poor` coverage, we need not know which language the posts are in."""
    language, words, english = rules_of(lexicon), sum(by_language), by_language[ENGLISH]
    others = _others(language, by_language)
    name = language.name if language else "English"
    own = by_language[language_names().index(name)] if name in language_names() else 0
    if others.sum() > max(2 * own, words / 3) and (language or _is_english(lexicon)):
        seen, _ = _likeliest(others)
        return f"The lexicon {lexicon.name} is {name}, but {posts} seem to be in {seen}."
    general, large = len(lexicon) >= _GENERAL_TERMS, len(lexicon) >= _FEWEST_FOREIGN_TERMS
    if very_poor and general and own < words / 5 and (language or _is_english(lexicon)):
        return f"The lexicon {lexicon.name} is {name}, but {posts} do not seem to be."
    if english > words / 2 and large and _is_english(lexicon) is False:
        return f"The lexicon {lexicon.name} is not English, but {posts} seem to be in English."
    return None


def _others(language: Language | None, by_language: Sequence[int]) -> Array:
    """`by_language`, with 0 for the posts that may be in `language`, or with None, in English."""
    others, names = np.array(by_language), language_names()
    if language is None:
        others[: ENGLISH + 1] = 0
    elif language.name in names:
        others[[0, names.index(language.name), -1]] = 0
    else:  # Its posts would be taken for those of its nearest relative.
        others[np.arange(len(others)) != ENGLISH] = 0
    return others


def _likeliest(others: Array) -> tuple[str, Language | None]:
    """The commonest language's name, and its folder if it has one. Ties count only if alone."""
    name = language_names()[int(np.argmax(others[:-1])) if others[:-1].any() else -1]
    return name, find_language(language_code(name))


def _way_on(lexicon: Lexicon, by_language: Sequence[int]) -> str:
    others = _others(rules_of(lexicon), by_language)
    is_english = not rules_of(lexicon) and by_language[ENGLISH] > others.sum()
    option = _lexicon_option(model.ENGLISH if is_english else language_code(_likeliest(others)[0]))
    is_other = option and not option.endswith(f" {lexicon.name}")
    return f"Give{option}" if is_other else "Give a lexicon in their language with --lexicon"


def _lexicon_option(code: str) -> str:
    language = find_language(code)
    name = language.lexicon_name if language else "open-v1" * (code == model.ENGLISH)
    return name and f" --lexicon {name}"


def only_language(tags: Sequence[str]) -> str | None:
    """The code of the one language that some tags name, if they name just one."""
    codes = _by_code(dict.fromkeys(tags, 1))
    return next(iter(codes)) if len(codes) == 1 else None


def _by_code(tags: Mapping[str, int]) -> Counter[str]:
    codes: Counter[str] = Counter()
    for tag, posts in tags.items():
        if tag.strip() not in MISSING_NAME and not _NO_LANGUAGE.fullmatch(tag.strip().lower()):
            codes[language_code(tag)] += posts
    return codes


def _counted(codes: Counter[str]) -> str:
    """A column that is only named `language` may hold anything, and no record's text is shared."""
    shown = [
        (code, posts) for code, posts in codes.most_common() if re.fullmatch(r"\w{2,12}", code)
    ]
    return listing(f"{code} {posts:,}" for code, posts in shown) or "unknown tags"


@lru_cache(maxsize=1)
def _is_english(lexicon: Lexicon) -> bool | None:
    """None if it has no words, as a lexicon of emoji has not."""
    if lexicon.language:
        return lexicon.language == model.ENGLISH
    known = set(load_lexicon("open-v1").terms)
    # A stem with a wildcard is no word of any language.
    words = [term for term in lexicon.terms if term.isalpha()]
    return 2 * sum(word in known for word in words) > len(words) if words else None
