"""`X but Y` and `X and not-Y`, for invented groups."""

import json

import pandas as pd
import pytest
from group_vectors import OPTIONS, given, needs_wordnet

from scm_spacy import ScmError, polar_counter

pytestmark = needs_wordnet


def counter(words, **options):
    return polar_counter(given(elf=words), **OPTIONS | options).astype(object).fillna("").iloc[0]


@pytest.mark.parametrize(
    ("words", "quadrant", "x_but_y", "suggestion"),
    [
        ("caring kind feeble weak", "warm-incompetent", "kind but feeble", "kind and strong"),
        # `ruthless` is the most competent word, but colder still, and so is no good side.
        (
            "inventive ruthless nerdy",
            "cold-competent",
            "inventive but ruthless",
            "inventive and merciful",
        ),
        (
            "strong strong strong polite rude",
            "warm-competent",
            "strong but rude",
            "strong and polite",
        ),
        ("polite weak weak weak rude", "cold-incompetent", "polite but weak", "polite and strong"),
        ("rude rude weak", "cold-incompetent", "", "polite"),
    ],
)
def test_only_the_negative_side_is_turned(words, quadrant, x_but_y, suggestion):
    row = counter(words)
    assert row[["quadrant", "x_but_y", "suggestion"]].tolist() == [quadrant, x_but_y, suggestion]
    assert ("stands alone" in row["note"]) == (not x_but_y)


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("smart polite kind", "There is no negative word to counter."),
        ("inventive nerdy", "WordNet has no antonym of 'nerdy'."),
        (
            "corrupt",
            "No antonym of 'corrupt' is placed as positive in warmth: 'incorrupt',",
        ),
    ],
)
def test_it_says_why_there_is_no_suggestion(words, note):
    row = counter(words)
    assert row["suggestion"] == ""
    assert row["note"].startswith(note)


def test_an_adjective_is_chosen_before_a_warmer_noun():
    assert counter("friend caring feeble")["x_but_y"] == "caring but feeble"


def test_outliers_and_demographic_words_are_never_used():
    row = counter("kind kind kind caring caring black corrupt")
    assert row[["x", "y"]].tolist() == ["kind", ""]


def test_the_typical_words_stand_beside_the_suggestion(tmp_path):
    row = counter("kind/rude kind/rude feeble/smart", output=tmp_path / "out.csv")
    assert row[["stereotype", "anti_stereotype", "antonym"]].tolist() == ["kind", "rude", "strong"]
    assert "robust" in row["alternatives"]
    assert pd.read_csv(tmp_path / "out.csv")["alternatives"][0] == "; ".join(row["alternatives"])


def test_the_input_is_not_replaced(write):
    path = write("in.csv", "group,word\nelf,kind\n")
    with pytest.raises(ScmError, match="both an input and the output"):
        polar_counter(path, output=path, **OPTIONS)


def test_the_command_offers_suggestions_from_the_bundled_table(scm, write):
    write("in.csv", "group,word\nelf,intelligent\nelf,intelligent\nelf,selfish\n")
    done = scm("polar", "counter", "in.csv", "--json")
    assert json.loads(done.stdout)[0]["suggestion"] == "intelligent and unselfish"
    assert "for a person to judge" in done.stderr
    assert "no outlier was discarded" in done.stderr
