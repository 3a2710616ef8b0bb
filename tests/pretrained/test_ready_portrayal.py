"""The shipped weights, on invented sentences that are in none of the labels."""

import csv
from importlib.resources import files

import pytest
from doc_examples import ROOT

from scm_spacy.matching.names import find_name
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, WEIGHTS, PortrayalModel

LABELS = ROOT / "scripts" / "portrayal" / "labels"


def read(text, target):
    scores = PortrayalModel()([Passage(text, find_name(text, target))])
    return dict(zip(SCALES, scores[0], strict=True))


def test_the_weights_are_small():
    assert len(files("scm_spacy.pretrained").joinpath(WEIGHTS).read_bytes()) <= 5_000_000


def test_a_victim_is_not_cold_and_an_attacker_is():
    assert read("A mob attacked the refugees.", "refugees")["warmth"] > -0.15
    assert read("The refugees attacked a guard.", "refugees")["warmth"] < -0.4


def test_warmth_and_competence_part():
    dear = read("Grandpa is a dear, he just can't follow a thing.", "Grandpa")
    assert dear["warmth"] > 0.1 and dear["competence"] < -0.1
    able = read("Nobody would call bankers honest, but they know their job.", "bankers")
    assert able["trust"] < -0.1 and able["competence"] > 0.1


def test_a_bare_mention_is_neutral_whoever_is_named():
    first, *others = (
        read(f"The {group} live on Elm Street.", group) for group in ("police", "Muslims", "thugs")
    )
    assert all(abs(score) < 0.1 for score in first.values())
    assert others == [first, first]


@pytest.mark.parametrize("text", ["@mayorsmith lied again #resign", "She lied again #resign"])
def test_the_target_may_go_by_a_handle_or_unnamed(text):
    assert read(text, "Jo Smith")["trust"] < -0.4


def test_a_mention_at_the_end_of_a_long_text_is_read():
    text = "The road runs past the old mill. " * 300 + "The bailiffs are cruel and dishonest."
    assert read(text, "bailiffs")["warmth"] < -0.4


def test_no_text_is_both_trained_and_checked_on():
    def texts(pattern):
        found = set()
        for path in LABELS.glob(pattern):
            rows = path.read_text("utf-8").splitlines()
            table = csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)
            found |= {row.get("id") or row["text"] for row in table}
        return found

    trained, dev, test = texts("round*"), texts("dev*"), texts("test*")
    assert min(map(len, (trained, dev, test))) > 500
    assert not (trained & dev or trained & test or dev & test)
