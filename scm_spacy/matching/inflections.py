"""Which English words are inflections, and of what.

simplemma's table also joins clippings, dialect and Latin plurals (`ca` to `can`, `don` to `do`,
`opera` to `opus`). In posts those are other words, which would take a stranger's rating, so only
the pairs that English inflection explains are kept.
"""

import re

from scm_spacy.matching.bundled import bundled_lines

_ENDINGS = ("s", "es", "ed", "ing", "er", "est")
_BRITISH = re.compile(r"(?<=o)u(?=r)|(?<=l)l")


def english_inflections() -> dict[str, str]:
    """The lemma of each inflected form."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    rows = [line.split() for line in bundled_lines("irregular")]
    irregular = {form: row[0] for row in rows for form in row[1:] or row}
    # Capitalised forms are names, whose lemmas would mislead a scan that ignores case.
    pairs = {
        form: lemma
        for form, lemma in DefaultDictionaryFactory().get_dictionary("en").items()
        if form.islower() and (_is_regular(form, lemma) or _is_compound(form, lemma, irregular))
    }
    closed = {*bundled_lines("stop_words"), *bundled_lines("negators")}
    # Function words only look inflected (`his`, `during`), but for the forms listed as irregular.
    pairs = {form: lemma for form, lemma in pairs.items() if form not in closed}
    return {form: lemma for form, lemma in (pairs | irregular).items() if form != lemma}


def _is_regular(form: str, lemma: str) -> bool:
    """Whether `form` is `lemma` with an ending, or in the other of British and US spelling."""
    if form.removeprefix(lemma) in _ENDINGS and form not in _ENDINGS:  # Most are, so ask first.
        return True
    form, lemma = (_BRITISH.sub("", word).replace("z", "s") for word in (form, lemma))
    stems = [lemma, lemma + lemma[-1], lemma + "k"]
    for last, changed in (("e", ""), ("y", "i"), ("ey", "i"), ("ie", "y"), ("f", "v"), ("fe", "v")):
        if lemma.endswith(last):
            stems.append(lemma.removesuffix(last) + changed)
    return form == lemma or any(
        form.startswith(stem) and form[len(stem) :] in _ENDINGS for stem in stems
    )


def _is_compound(form: str, lemma: str, irregular: dict[str, str]) -> bool:
    """Whether `form` ends in an irregular form, as `overcame` and `salesmen` do."""
    return any(
        form[cut:] in irregular and form[:cut] + irregular[form[cut:]] == lemma
        for cut in range(2, len(form) - 2)
    )
