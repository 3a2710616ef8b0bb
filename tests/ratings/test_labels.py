"""Yes, no and missing, however they are spelled. All the samples are invented."""

import pandas as pd
import pytest

from scm_spacy import rater_agreement
from scm_spacy.errors import ScmError, ScmWarning


def wide(*rows):
    return pd.DataFrame(rows, columns=["r1", "r2", "r3"]).rename_axis("item")


def alpha(table, kind="nominal", **options):
    found = rater_agreement(table, resamples=1, **options).coefficients
    return round(found.set_index("statistic").loc[f"alpha_{kind}", "value"], 9)


@pytest.mark.parametrize(
    "pair", ["Y N", "T F", "1.0 0.0", "oui non", "WAHR FALSCH", "stereotype non-stereotype"]
)
def test_only_a_yes_opens_the_second_level(pair):
    yes, no = pair.split()
    rows = [(n, who, yes if n < 3 else no, "physical") for n in range(7) for who in "ab"]
    table = pd.DataFrame(rows, columns=["item", "rater", "stereotype", "discredit"])
    with pytest.warns(ScmWarning, match="8 answers on the second level"):
        labels = rater_agreement(table).labels
    assert labels["discredit.competence_physical"].count() == 3


def test_spellings_of_yes_are_one_label():
    assert alpha(wide(["Y", "yes", "1"], ["n", "No", "0"], ["TRUE", "yes", "yes"])) == 1
    assert alpha(wide(["y", "yes", "yes"], ["n", "no", "no"], ["maybe"] * 3)) == 1


@pytest.mark.parametrize("labels", ["T F N", "1 0 N", "1 2 yes", "+ - 0", "a b none", "0 1 ?"])
def test_labels_that_only_look_like_no_or_missing_stay(labels):
    result = rater_agreement(wide(*([label] * 3 for label in labels.split())))
    assert set(result.distribution["label"]) == set(labels.split())


@pytest.mark.parametrize("blank", [".", ".a", "{}", "<NA>", "#NULL!", "#NV", "-", "None"])
def test_missing_answers_are_no_labels(blank):
    assert alpha(wide([1, 1, blank], [2, blank, 2], [4, 4, 4]), "interval") == 1
    assert alpha(wide(["yes", "yes", blank], ["no", blank, "no"])) == 1


def test_a_mark_on_a_scale_is_left_out():
    with pytest.warns(ScmWarning, match="left out 2 answers with no single number"):
        assert alpha(wide([1, 1, "?"], [2, "?", 2], [4, 4, 4]), "interval") == 1


def test_a_dash_among_words_has_to_be_explained():
    table = wide(["calm", "calm", "-"], ["rude", "-", "rude"], ["calm"] * 3)
    with pytest.raises(ScmError, match=r"line 1: .*--recode=-=NA.*--recode=-=none"):
        alpha(table)
    assert alpha(table, recode={"-": "NA"}) == 1
    assert alpha(table, recode={"-": "none"}) < 1


def test_a_recode_in_the_form_of_the_command_line_is_refused():
    with pytest.raises(ScmError, match="no mapping"):
        rater_agreement("ratings.csv", recode=["agree=1"])
