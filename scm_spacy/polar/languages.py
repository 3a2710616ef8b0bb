"""Keep the English defaults from texts in another language."""

from scm_spacy.errors import ScmError
from scm_spacy.lexicon.open_v1 import DEFAULT, DEFAULT_RATED
from scm_spacy.matching.negation import Scope
from scm_spacy.matching.options import WordList

ENGLISH = "en"
ENGLISH_LEXICONS = (DEFAULT, DEFAULT_RATED)
#: Only punctuation and the reach end a negator's scope. In French, `but` is a goal.
NO_SCOPE = Scope(terminators=())


def check_negators(negation: int | None, negators: WordList | None, language: str) -> None:
    if negation and negators is None and language != ENGLISH:
        raise ScmError(
            f"The language is {language!r}, but the default negators are English. With negation, "
            'give negators in that language; or, if the texts are English, negators="english".'
        )
