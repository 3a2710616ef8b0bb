import pandas as pd
import pytest
from study_corpus import LEXICON, TARGETS, corpus, one_row

import scm_spacy

LEXICON = pd.concat(
    [LEXICON, pd.DataFrame({"term": ["the"], "warmth": 1, "competence": 0})], ignore_index=True
)
POSTS = corpus().assign(
    text=lambda table: table["text"].str.replace("cup", "not").str.replace("kind kind", "kinder")
)
VARIANTS = {
    "main": {},
    "denominator words": {"denominator": "words"},
    "denominator polar": {"denominator": "polar"},
    "denominator posts": {"denominator": "posts"},
    "thresholds x0.5": {"threshold": {"warmth": 0.25, "competence": 0.165}},
    "thresholds x1.5": {"threshold": {"warmth": 0.75, "competence": 0.495}},
    "lemmas off": {"lemmas": False},
    "negation 3": {"negation": 3},
    "stop words english": {"stop_words": "english"},
}


@pytest.mark.parametrize("window", [None, 3])
@pytest.mark.filterwarnings("ignore:With --denominator posts")
def test_each_variant_equals_a_run_with_its_settings(window):
    shared = {"by": "year", "lexicon": LEXICON, "window": window}
    table = scm_spacy.study(POSTS, TARGETS, robustness=True, **shared).robustness
    assert table["variant"].unique().tolist() == list(VARIANTS)
    assert table.groupby("variant", observed=True)["difference"].sum().nunique() == len(VARIANTS)
    for name, options in VARIANTS.items():
        alone = scm_spacy.study(POSTS, TARGETS, **shared, **options)
        expected = pd.concat(
            [alone.overall_contrasts, alone.contrasts, alone.changes], ignore_index=True
        )
        rows, columns = table[table["variant"] == name], ["difference", "p_adjusted"]
        pd.testing.assert_frame_equal(rows[columns].reset_index(drop=True), expected[columns])
        assert rows["versus"].tolist() == expected["versus"].tolist()
        assert rows["year"].tolist() == expected["year"].astype(object).fillna("(all)").tolist()


def test_a_conclusion_that_rests_on_negation_is_marked():
    posts = pd.Series(["nurse not kind", "nurse tea", "doctor tea", "doctor tea tea kind"] * 100)
    table = scm_spacy.study(posts, ["nurse", "doctor"], lexicon=LEXICON, robustness=True).robustness
    rows = table.query("versus == 'doctor' and dimension == 'warmth'")
    assert one_row(rows, variant="main")["p_adjusted"] < 0.001
    assert not one_row(rows, variant="negation 3")["same_sign"]
    assert not one_row(rows, variant="denominator polar")["same_significance"]
    assert one_row(rows, variant="lemmas off")[["same_sign", "same_significance"]].all()


def test_variants_switch_settings_off_too():
    options = {"negation": 2, "stop_words": "english", "lemmas": False, "denominator": "polar"}
    table = scm_spacy.study(POSTS, TARGETS, lexicon=LEXICON, robustness=True, **options).robustness
    assert {"negation off", "stop words off", "lemmas on", "denominator matched"} < set(
        table["variant"]
    )


def test_the_tests_of_a_projection_are_repeated_too(tmp_path):
    texts = ["nurse not friendly", "nurse never honest", "doctor helpful", "doctor polite"] * 40
    posts, targets = pd.DataFrame({"text": texts, "n": range(160)}), ["nurse", "doctor"]
    options = {"polar": True, "mean": "n", "lexicon": LEXICON}
    table = scm_spacy.study(posts, targets, robustness=True, output=tmp_path, **options).robustness
    assert set(table.query("dimension == 'n'")["variant"]) == {"main"}
    rows = table.query("dimension == 'polar_warmth' and versus == 'doctor'")
    assert rows["variant"].tolist() == ["main", "lemmas off", "negation off"]
    alone = scm_spacy.study(posts, targets, negation=0, **options).mean_contrasts
    expected = one_row(alone, versus="doctor", dimension="polar_warmth")["difference"]
    assert rows["difference"].iloc[2] == pytest.approx(expected)
    assert rows["difference"].iloc[0] < expected - 1
    assert "We repeated the tests of the projection" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
