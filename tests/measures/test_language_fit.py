"""Posts in another language than the lexicon's stop a study. All posts here are invented."""

import pandas as pd
import pytest

import scm_spacy
from scm_spacy import ScmError, ScmWarning

ENGLISH = "The nurse was kind to my father and gave him honest advice"
POSTS = {
    "French": "Elle achète du pain pour les infirmières qui travaillent dans cette nurse",
    "Spanish": "Los vecinos dicen que la nurse trabaja mucho pero nunca llega con el pan",
    "German": "Die nurse ist nicht gekommen und wir haben auf sie gewartet",
    "a language with another script": "Наша nurse сегодня опять пришла очень поздно",
}


def study(posts, **options):
    return scm_spacy.study(posts, "nurse", progress=False, **options)


@pytest.mark.parametrize("language", POSTS)
def test_the_stop_names_the_language_and_a_way_on_that_works(language):
    posts = pd.Series([POSTS[language]] * 12)
    with pytest.raises(ScmError, match=f"seem to be in {language}.*--lexicon.*--min-coverage 0"):
        study(posts)
    assert study(posts, min_coverage=0).record["counts"]["posts"] == 12


def test_a_small_lexicon_fits_posts_in_its_own_language_only(lexicon):
    french = pd.Series([POSTS["French"]] * 12)
    own = pd.DataFrame({"term": ["gentille", "méchante", "travaillent"], "warmth": [1, -1, 0.2]})
    assert study(french, lexicon=own).scores["matched"].iloc[0] == 12
    with pytest.warns(ScmWarning, match="names no language.*install --language fr"):
        study(pd.concat([french] * 10, ignore_index=True), lexicon=own)
    assert study(pd.Series([f"{ENGLISH} {'on time ' * 30}"] * 12), lexicon=lexicon).scores.size
    assert study(pd.Series([f"nurse kind zzq{i} vvx wwk" for i in range(40)])).scores.size
    with pytest.raises(ScmError, match="is English, but the posts seem to be in French"):
        study(french, lexicon=lexicon)


def test_a_large_lexicon_of_another_language_does_not_fit_english():
    terms = [f"palabra{a}{b}{c}" for a in "abcdefghijk" for b in "abcdefghij" for c in "abcdefghij"]
    other = pd.DataFrame({"term": terms, "warmth": [1, -1] * 550})
    with pytest.raises(ScmError, match="is not English, but the posts seem to be in English"):
        study(pd.Series([ENGLISH] * 12), lexicon=other)


def test_one_cell_in_another_language_is_not_compared_with_the_others():
    texts = [ENGLISH] * 300 + [POSTS["French"]] * 120
    posts = pd.DataFrame({"text": texts, "lang": ["en"] * 300 + ["fr"] * 120})
    with pytest.raises(ScmError, match="the posts with lang fr seem to be in French"):
        study(posts, by="lang")
    with pytest.warns(ScmWarning, match="do not seem to be English"):
        study(posts[["text"]])
    assert study(posts, by="lang", language="en").record["counts"]["posts"] == 300


def test_rows_of_scores_come_with_a_warning():
    with pytest.warns(ScmWarning, match="many posts seem to be in Spanish"):
        assert len(scm_spacy.score(pd.Series([POSTS["Spanish"].replace("nurse", "")] * 12))) == 12


def test_a_language_that_we_cannot_name_stops_a_study_too():
    with pytest.raises(ScmError, match="is English, but the posts do not seem to be"):
        study(pd.Series(["Meidän nurse saapui tänään taas kovin myöhään"] * 12))
