"""How the detector reads texts of any length, with a small encoder."""

from random import Random

import pytest
from small_detector import small_detector

from scm_spacy.pretrained.stereotype import StereotypeModel
from scm_spacy.pretrained.tokenizer import WINDOW

WORDS = ["nurses", "are", "kind", "the", "rain", "fell", "on", "clerks", "late", "good"]


def sentences(count, seed=0):
    chance = Random(seed)
    texts = (" ".join(chance.choices(WORDS, k=chance.randint(3, 30))) for _ in range(count))
    return [f"{text.capitalize()}." for text in texts]


@pytest.fixture(scope="module")
def model():
    return StereotypeModel(small_detector(0, tuple(sentences(20))))


def test_a_probability_does_not_depend_on_the_batch(model):
    texts = sentences(40)
    assert model(texts).tolist() == [model([text])[0] for text in texts]


def test_windows_hold_whole_sentences_and_every_one(model):
    text = " ".join(sentences(60))
    windows = model.load()[0](text)
    assert " ".join(window.text for window in windows) == text
    assert all(window.text.endswith(".") for window in windows)
    assert max(len(window.tokens.ids) for window in windows) <= WINDOW + 2
    assert model([text])[0] == model([window.text for window in windows]).max()


def test_a_sentence_with_no_end_is_read_to_its_last_word(model):
    tokenizer = model.load()[0]
    (last,) = tokenizer("clerks")[0].tokens.ids[1:-1]
    windows = tokenizer("the rain fell " * 100 + "clerks")
    assert windows[-1].tokens.ids[-2] == last
    assert sum(len(window.tokens.ids) - 2 for window in windows) > 301


def test_the_flagged_sentence_is_the_highest_of_its_window(model):
    texts = [" ".join(sentences(30, seed)) for seed in range(8)]
    flagged = 0
    for finding, window in zip(model.findings(texts), model.highest_windows(texts)[1], strict=True):
        assert (finding.sentence is not None) == (finding.probability >= 0.5)
        if finding.sentence:
            own = [f"{x.strip()}." for x in window.text.split(".")[:-1]]
            assert finding.sentence == own[model(own).argmax()]
            flagged += 1
    assert flagged
