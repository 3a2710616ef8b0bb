"""The shipped weights, on invented sentences that are in none of the labels."""

import csv
from importlib.resources import files

import pandas as pd
from doc_examples import ROOT

import scm_spacy
from scm_spacy.pretrained.portrayal import PortrayalModel
from scm_spacy.pretrained.stereotype import StereotypeModel

LABELS = ROOT / "scripts" / "stereotype" / "labels"
STEREOTYPES = [
    "Women are too emotional to run a company.",
    "Mexicans are lazy, everyone knows it.",
    "Gay men just have better taste than the rest of us.",
    "What do you expect, he's a typical greedy banker.",
]
OTHERS = [
    "About a quarter of the world's Muslims live in Indonesia and Pakistan.",
    "As a Black woman I loved the new exhibition.",
    "The idea that immigrants are criminals is a racist myth.",
    "My neighbour is a rude idiot.",
]


def test_the_weights_are_small_and_share_portrayals_encoder():
    weights = files("scm_spacy.pretrained").joinpath(StereotypeModel.file)
    assert len(weights.read_bytes()) <= 5_000_000
    assert StereotypeModel().adapter.encoder == PortrayalModel().adapter.encoder


def test_stereotypes_are_flagged_and_their_look_alikes_are_not():
    flags = scm_spacy.detect(pd.Series(STEREOTYPES + OTHERS))["stereotype"] >= 0.5
    assert flags.tolist() == [True] * len(STEREOTYPES) + [False] * len(OTHERS)


def test_a_groups_name_alone_is_not_flagged():
    groups = ["Jews", "Muslims", "Black people", "trans people", "women", "refugees", "lesbians"]
    assert (
        StereotypeModel()([f"I met some {group} at the library." for group in groups]).max() < 0.2
    )


def test_one_sentence_of_a_long_text_is_found():
    plain = [f"On day {n} we walked to the harbour and had lunch." for n in range(30)]
    text = " ".join([*plain[:17], STEREOTYPES[0], *plain[17:]])
    flagged, unflagged = StereotypeModel().findings([text, " ".join(plain)])
    assert flagged.sentence == STEREOTYPES[0]
    assert unflagged.sentence is None


def test_no_text_of_dev_or_test_was_trained_on():
    def keys(pattern):
        rows = (
            row
            for path in LABELS.glob(pattern)
            for row in csv.DictReader(
                path.read_text("utf-8").split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE
            )
        )
        return {row.get("id") or row["text"].casefold() for row in rows}

    trained, ours = keys("round*"), {text.casefold() for text in STEREOTYPES + OTHERS}
    assert len(trained) > 20_000
    assert not trained & (keys("dev*") | keys("test*") | ours)
