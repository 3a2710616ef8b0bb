"""Print the figures of the Spanish, French and Italian lexicons, beside those of `open-v1`.

    PYTHONPATH=scripts python -m open_lexicon.figures

`rated/CODE-second.tsv` holds a second, independent rating of 500 words. Both are model-labelled.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import wordfreq

import scm_spacy
from scm_spacy.lexicon.languages import FUNCTION, IDENTITY, SLUR, find_language
from scm_spacy.matching.matcher import Matcher, MatchOptions, stop_words_of

LEXICONS = {"en": "open-v1-rated", "es": "open-es", "fr": "open-fr", "it": "open-it"}
_COMMONEST = 10_000


def figures(code: str) -> dict[str, str]:
    lexicon, language = scm_spacy.load_lexicon(LEXICONS[code]), find_language(code)
    table = lexicon.to_frame()
    found = {
        "terms": f"{len(table):,}",
        "high or low in warmth": f"{(table['warmth'].abs() >= 0.5).mean():.0%}",
        "high or low in competence": f"{(table['competence'].abs() >= 0.33).mean():.0%}",
        "r of warmth with competence": f"{table['warmth'].corr(table['competence']):.2f}",
    }
    # English is matched with its predicted words too, as it is by default.
    matcher = Matcher.load(lexicon if language else "open-v1", MatchOptions())
    frequencies = pd.Series(wordfreq.get_frequency_dict(code, "large"))
    words = frequencies[frequencies.index.str.isalpha()].sort_values(ascending=False, kind="stable")
    matched = pd.Series(list(map(bool, matcher.look_up(list(words.index))[1])), words.index)
    closed = {*stop_words_of(language), *(language.marked(FUNCTION) if language else ())}
    commonest = matched.drop(list(closed), errors="ignore")[:_COMMONEST]
    found["running words matched"] = f"{words[matched].sum() / words.sum():.0%}"
    found[f"commonest {_COMMONEST:,} forms matched"] = f"{commonest.mean():.0%}"
    if language:
        found["identity terms and slurs"] = f"{len(language.marked(IDENTITY, SLUR)):,}"
        found["descriptions"] = f"{len(language.marked('description')):,}"
        found |= agreement(code, table, language.marks)
    return found


def agreement(code: str, first: pd.DataFrame, marks: dict[str, str]) -> dict[str, str]:
    path = Path(__file__).with_name("rated") / f"{code}-second.tsv"
    rows = pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])
    rows = rows[rows["term"].isin(list(marks))]
    is_rated = rows["trust"].notna()
    second = scm_spacy.load_lexicon(rows[is_rated][["term", *first.columns[1:]]], scale="-3:3")
    both = second.to_frame().join(first.add_suffix(" first"), how="inner")
    found = {
        "rated twice": str(len(rows)),
        "agree on whether to score": f"{np.mean(is_rated == rows['term'].isin(first.index)):.0%}",
        "scored by both": str(len(both)),
    }
    for name in first:
        found[f"r of {name}"] = f"{both[name].corr(both[f'{name} first']):.2f}"
    return found


if __name__ == "__main__":
    columns = {name: figures(code) for code, name in LEXICONS.items()}
    print(pd.DataFrame(columns).reindex(columns["open-es"]).fillna("").to_string())
