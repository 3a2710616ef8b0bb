"""Load, install, describe and compare lexicons, and look words up in them.

Loading a lexicon needs no pandas, which is slow to import, so the functions that do import it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import recorded
from scm_spacy.keywords import as_list
from scm_spacy.lexicon import loading
from scm_spacy.lexicon.dimensions import ScaleInput, ThresholdInput, resolve_thresholds
from scm_spacy.lexicon.loading import LexiconInput
from scm_spacy.lexicon.model import PREDICTED, RATED, Lexicon
from scm_spacy.matching.matcher import Matcher, MatchOptions

if TYPE_CHECKING:
    import pandas as pd


def load_lexicon(
    lexicon: LexiconInput | None = None,
    *,
    scale: ScaleInput | None = None,
    language: str | None = None,
) -> Lexicon:
    """Load a lexicon, or merge several, with values from −1 to 1.

    It reads these, in this order of preference where a folder or zip holds several:

    - Words of Warmth and the NRC VAD Lexicon: the WCST file, or else their separate files.
    - The full dictionary of Nicolas et al. (2021), or else its seeds.
    - Your own table, which among other files must be named `lexicon.csv`. It has a column of terms
      and one of numbers for each dimension. `warmth (W)` is read as `warmth`, but headers that
      would share a name keep their brackets, as `effect_t` and `effect_a`. A last row of totals or
      means is left out. A table with the `origin` column of `extend_lexicon` is on −1 to 1.

    It also reads LIWC's `.dic` and `.dicx` files. A category's terms are 1, or −1 where negated,
    and other terms are 0, so the denominator `polar` is of no use. LIWC2007's `<of>131/125` gives
    a word category 125, and its phrase with `of` category 131.

    Given trust and sociability but no warmth, it derives warmth as Words of Warmth does (Mohammad
    2025, section 3)::

        warmth = trust if |trust| > |sociability| else sociability

    Args:
        lexicon: A file, folder or zip, the name of an installed lexicon, a DataFrame or a
            `Lexicon`, or a list of these to merge. In a merge the later value wins, but a
            prediction never replaces a rating. The default is `open-v1`, which is model-labelled
            and mostly predicted from its own ratings. `open-v1-rated` is those ratings alone.
            `open-es`, `open-fr` and `open-it` are Spanish, French and Italian.
        scale: The lowest and the highest possible rating in your own tables, as `(1, 9)` or
            `"1:9"`. By default a table with negative values is read on −1 to 1, or else on −3 to
            3, and any other is refused. A published lexicon always keeps its own scale.
        language: The language of your own table, such as `"es"`, whose rules then match it. Or the
            column of terms to take from the translated NRC VAD file, such as `"French"`, in which
            words that have the same translation are averaged.

    Returns:
        The lexicon, which any function takes as its `lexicon`.

    Raises:
        ScmError: If the lexicon is not found, a row cannot be read, or the scale is not evident.
    """
    return loading.load_lexicon(lexicon, scale=scale, language=language)


def install_lexicon(
    lexicon: LexiconInput,
    *,
    name: str | None = None,
    scale: ScaleInput | None = None,
    language: str | None = None,
    force: bool = False,
) -> Lexicon:
    """Keep a copy of a lexicon, so that its name loads it from then on.

    The copy is `lexicons/NAME.json` in your user data folder, or in `$SCM_SPACY_HOME` if that is
    set. Delete the file to uninstall it.

    Args:
        lexicon: The lexicon, or a list to merge, in any form that `load_lexicon` takes.
        name: The name of the copy. By default a published lexicon gets its usual name, such as
            `nrc-wcst`, and your own table is named after its file.
        scale: The lowest and the highest possible rating in your own tables, such as `(1, 9)`.
        language: As in `load_lexicon`. The copy keeps it.
        force: Whether to replace a different lexicon of the same name.

    Returns:
        The lexicon, under its new name.

    Raises:
        ScmError: If the name is not allowed, or is taken and `force` is not given.
    """
    return loading.install(load_lexicon(lexicon, scale=scale, language=language), name, force=force)


@recorded("lexicon info")
def lexicon_info(
    lexicon: LexiconInput | None = None, *, scale: ScaleInput | None = None
) -> pd.DataFrame:
    """Count a lexicon's terms, and say where they come from.

    Args:
        lexicon: The lexicon, in any form that `load_lexicon` takes. The default is `open-v1`.
        scale: The lowest and the highest possible rating in your own tables, such as `(1, 9)`.

    Returns:
        A row for each dimension, with these columns:

        - `lexicon`, `dimension`: their names.
        - `terms`: the terms with a value, of which some are `rated`, the others are `predicted`,
          and some of either are `phrases`.
        - `high`, `low`: the terms at or beyond the default `threshold`.
        - `very_low`, `moderately_low`, `slightly_low`, `neutral`, `slightly_high`,
          `moderately_high`, `very_high`: the terms in each class of `Lexicon.classes`.
        - `scale`, `citation`: the scale that the files were read on, and whom to cite.
        - `hash`: a digest of the terms and values.
    """
    from scm_spacy.lexicon.statistics import count_terms

    return count_terms(load_lexicon(lexicon, scale=scale))


@recorded("lexicon compare")
def compare_lexicons(
    first: LexiconInput, second: LexiconInput, *, scale: ScaleInput | None = None, top: int = 10
) -> pd.DataFrame:
    """Measure how well two lexicons agree on the terms that both list.

    Args:
        first: One lexicon, in any form that `load_lexicon` takes.
        second: The other.
        scale: The lowest and the highest possible rating in your own tables, such as `(1, 9)`.
        top: How many disagreements to list for each dimension.

    Returns:
        A row for each `dimension` that both have, with these columns:

        - `first_terms`, `second_terms`, `overlap`: the terms in each lexicon, and in both.
        - `pearson`, `spearman`: the correlations, which are NaN if one side does not vary.
        - `same_pole`: the share of terms that both put in the same one of high, neutral and low.
        - `disagreements`: the terms that differ most, as dicts of `term`, `first` and `second`.

    Raises:
        ScmError: If the lexicons share no dimension.
    """
    from scm_spacy.lexicon.statistics import compare

    lexicons = [load_lexicon(given, scale=scale) for given in (first, second)]
    table = compare(lexicons[0], lexicons[1], top)
    table.attrs["lexicons"] = [lexicon.describe() for lexicon in lexicons]
    return table


@recorded("lookup")
def lookup(
    words: str | Iterable[str],
    *,
    lexicon: LexiconInput | None = None,
    scale: ScaleInput | None = None,
    lemmas: bool = True,
) -> pd.DataFrame:
    """Look up a lexicon's own values for some words.

    This is the direct target lookup of Words of Warmth (Mohammad 2025, section 6). A word is
    matched as it would be in a text, but only as a whole: `cold tea` does not match `cold`.

    Args:
        words: A word or phrase, or several.
        lexicon: The lexicon, in any form that `load_lexicon` takes. The default is `open-v1`,
            which is model-labelled.
        scale: The lowest and the highest possible rating in your own tables, such as `(1, 9)`.
        lemmas: Whether a word that is not listed takes the values of its lemma.

    Returns:
        A row for each `word`, with the `term` that it matches and a column for each dimension,
        from −1 to 1. If the lexicon has predictions, `origin` is `rated` or `predicted`. A word
        with no match keeps its row, with missing values, and is named in a warning.
    """
    import pandas as pd

    words, loaded = as_list(words), load_lexicon(lexicon, scale=scale)
    if not words:
        raise ScmError("Give the words to look up.")
    options = MatchOptions(lemmas=lemmas and not loaded.is_dictionary)
    matcher = Matcher(loaded, options, resolve_thresholds(loaded.dimensions, None))
    values, entries = matcher.look_up(words)
    missing = [word for word, rows in zip(words, entries, strict=True) if not rows]
    if missing:
        warn(f"Not in {loaded.name}: {listing(missing, len(missing))}.")
    table = pd.DataFrame(values, columns=list(loaded.dimensions))
    table.insert(0, "word", words)
    table.insert(1, "term", [", ".join(loaded.terms[i] for i in rows) or None for rows in entries])
    predicted = np.asarray(loaded.is_predicted.any(axis=1))
    if predicted.any():
        origins = [PREDICTED if predicted[rows].any() else RATED for rows in entries]
        table["origin"] = pd.Series(origins).where(table["term"].notna())
    table.attrs["lexicon"] = loaded.describe()
    return table


@recorded("lexicon acquisition")
def acquisition(
    ages: PathInput,
    *,
    lexicon: LexiconInput | None = None,
    scale: ScaleInput | None = None,
    threshold: ThresholdInput | None = None,
) -> pd.DataFrame:
    """Find the shares of high, neutral and low words by the age at which children learn them.

    This is the analysis of Words of Warmth (Mohammad 2025, section 5). `plot_acquisition` draws it.

    Args:
        ages: The xlsx or CSV file of Kuperman et al. (2012), with the columns `Word` and
            `Rating.Mean`. A mean age of 7.9 counts toward the age of 7.
        lexicon: The lexicon, in any form that `load_lexicon` takes. The default is `open-v1`,
            which is model-labelled.
        scale: The lowest and the highest possible rating in your own tables, such as `(1, 9)`.
        threshold: Where values become high or low, on −1 to 1: one number, or a dict by dimension.
            The default is 0.33 for competence, valence and arousal, and 0.5 for the rest.

    Returns:
        A row for each `dimension` and `age`, with the number of the lexicon's `words` that are
        learned in that year, and the shares of them that are `high`, `neutral` and `low`.

    Raises:
        ScmError: If the file lacks those columns, or none of its words is in the lexicon.
    """
    from scm_spacy.lexicon.statistics import shares_by_age

    loaded = load_lexicon(lexicon, scale=scale)
    table = shares_by_age(loaded, ages, resolve_thresholds(loaded.dimensions, threshold))
    table.attrs["lexicon"] = loaded.describe()
    return table
