"""Invented surveys, with columns named as Qualtrics names them."""

import csv
import io
import json

import pytest

from scm_spacy.errors import ScmWarning
from scm_spacy.ratings.screening import screen

#: A column's name, its text, and its import id.
MATRIX = [("Q2_1", "Rate each - kind", "QID2_1"), ("Q2_2", "Rate each - rude", "QID2_2")]
SINGLES = [("Q2", "kind", "QID2"), ("Q3", "rude", "QID3")]
OTHERS = {
    "a choice with Other": ("Q9", "Your gender - Selected Choice", "QID9"),
    "what was typed for Other": ("job_4_TEXT", "Your job - Other - Text", "QID9_4_TEXT"),
    "a tick box": ("Q9_1", "Languages - Welsh", {"ImportId": "QID9", "choiceId": "1"}),
    "a randomiser": ("FL_5_DO_A", "FL_5 - Block Randomizer - Display Order - A", "FL_5_DO"),
    "the order of rows": ("words_DO_1", "Rate each - Display Order - kind", "QID2_DO"),
    "a timer": ("clock_Page Submit", "Timing - Page Submit", "QID4_PAGE_SUBMIT"),
    "a timer in a loop": ("1_Q4_Click Count", "Timing - kind - Click Count", "1_QID4_CLICK_COUNT"),
    "the browser": ("Q1_Version", "Browser Meta Info - Version", "QID1_VERSION"),
    "embedded data": ("condition", "condition", "condition"),
}


@pytest.fixture
def read(write):
    def read(*questions, status="0", channel="anonymous"):
        columns = [
            ("Status", "Response Type", "status", status, "0"),
            ("ResponseId", "Response ID", "_recordId", "R_1", "R_2"),
            ("DistributionChannel", "Distribution Channel", "distributionChannel", channel, "qr"),
            *((*question, 1, 2) for question in questions),
        ]
        columns = [
            (name, text, json.dumps(key if isinstance(key, dict) else {"ImportId": key}), *cells)
            for name, text, key, *cells in columns
        ]
        text = io.StringIO()
        csv.writer(text).writerows(zip(*columns, strict=True))
        rows = screen(write("survey.csv", text.getvalue())).after
        return rows.groupby(["dimension", "item"]).size().to_dict()

    return read


@pytest.mark.parametrize("other", OTHERS)
def test_only_the_items_are_rated(read, other):
    for items in (MATRIX, SINGLES):
        assert read(*items, OTHERS[other]) == {("rating", "kind"): 2, ("rating", "rude"): 2}


@pytest.mark.parametrize(
    ("name", "text", "dimension"),
    [
        ("{n}_Q1", "{word} - How warm is [Field-1]?", "warmth"),
        ("{n}_Q1", "{word} - Part 2 - How warm is it?", "warmth"),
        ("{n}_Q1_1", "How warm is [Field-1]? - {word} - 1", "warmth"),
        ("{n}_Q1", "How warm? - {word} - How warm? - Selected Choice", "warmth"),
        ("Q1_{n}", "Part 2 - How warm is it? - {word}", "warmth"),
        ("Q{n}_1", "{word} - 1", "rating"),
    ],
)
def test_loops_matrices_and_sliders(read, name, text, dimension):
    words = {1: "kind", 2: "rude"}
    questions = [(name.format(n=n), text.format(word=word), "QID1") for n, word in words.items()]
    assert read(*questions) == {(dimension, "kind"): 2, (dimension, "rude"): 2}


def test_an_item_may_hold_a_dash(read):
    items = ["elves - they sing", "orcs - they sing", "tea"]
    found = read(*((f"Q1_{n}", f"Rate each - {item}", "QID1") for n, item in enumerate(items)))
    assert [item for _, item in found] == items


def test_a_preview_is_known_in_any_language(read):
    with pytest.warns(ScmWarning, match="line 4: left out 2 answers in a preview"):
        assert set(read(*MATRIX, status="Vorschau", channel="preview").values()) == {1}


@pytest.mark.parametrize("question", ["How {} is it?", "Part 2 - A well-known {} scale", "{}: "])
@pytest.mark.parametrize("items", [["kind", "cold-hearted"], ["self-made"], ["tea - hot", "ink"]])
def test_the_legacy_export(write, question, items):
    if items == ["self-made"] and "well-known" in question:
        items = ["made"]  # Nothing could show which of these hyphens is the one.
    columns = [("V1", "ResponseID", "R_1", "R_2"), ("Q9", "Thank you", 1, 1)]
    for block, asked in enumerate(["warm", "competent"], 1):
        text = question.format(asked)
        columns += [(f"Q{block}_{n}", f"{text}-{item}", 2, 3) for n, item in enumerate(items, 1)]
    columns += [("Q7_1", "Timing-First Click", 2.5, 3), ("Q7_2", "Timing-Click Count", 2, 3)]
    columns += [("Q8_1", "Your languages-Welsh", 1, ""), ("Q8_2", "Your languages-Urdu", "", 1)]
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=True))
    rows = screen(write("survey.csv", text.getvalue())).after
    expected = {(name, item): 2 for name in ("warmth", "competence") for item in items}
    assert rows.groupby(["dimension", "item"]).size().to_dict() == expected
