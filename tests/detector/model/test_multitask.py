import pytest
import spacy
import torch
from tiny_encoders import binary, posts

from scm_spacy.detector.model.inputs import Pair
from scm_spacy.errors import ScmError, ScmWarning


def about_the_group(text):
    elves = float("elves" in text)
    return {"who=elves": elves, "who=other": 1 - elves, "says:all": "all" in text, "says:a": 0.2}


@pytest.mark.parametrize(
    "model", [{}, {"private_width": 8}, {"pooling": "labels"}], ids=["shared", "private", "labels"]
)
def test_two_corpora_with_different_labels_train_one_model(train, model):
    second = [(text, None, about_the_group(text)) for text, _, _ in posts(40, 1)]
    nlp = train([*posts(24), *second, ("so true", None, {})], 60, model=model)
    decide = nlp.get_pipe("scm_detector").decide
    assert decide(nlp("elves are all lazy")) == ["says:all", "stereotype", "who=elves"]
    assert decide(nlp("robots came today")) == ["not_stereotype", "who=other"]
    assert nlp("robots came today").cats["says:a"] == pytest.approx(0.2, abs=0.07)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0.25),
        ({"class_weights": {"stereotype": 9}}, 0.75),
        ({"class_weights": "balanced"}, 0.5),
    ],
)
def test_soft_targets_and_class_weights_set_the_probability(train, settings, expected):
    nlp = train([("so true", None, binary(0.25))] * 8, 50, rate=0.005, **settings)
    assert nlp("so true")._.scm_stereotype == pytest.approx(expected, abs=0.05)


def test_labels_keep_their_names_whatever_their_order(train, tmp_path):
    rows = [(text, None, {"z": i % 2, "a": 1 - i % 2}) for i, (text, *_) in enumerate(posts(16))]
    train(rows, 25).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    for text, label in [(rows[1][0], "z"), (rows[0][0], "a")]:
        doc = nlp(text)
        assert nlp.get_pipe("scm_detector").decide(doc) == [max(doc.cats, key=doc.cats.get)]
        assert doc.cats[label] > 0.9


def test_a_class_with_no_example_is_named(train):
    with pytest.warns(ScmWarning, match="no example of 'stereotype'"):
        train([("so true", None, binary(0))])


def test_a_label_starts_at_its_keywords_and_attends_to_them(train, write):
    keywords = {"stereotype": ["lazy"], "not_stereotype": str(write("k.txt", "\ufefftea\n\n"))}
    nlp = train(posts(4), 0, model={"pooling": "labels"}, keywords=keywords)
    model = nlp.get_pipe("scm_detector").model
    network = model.shim.network
    words = model.split([Pair("lazy"), Pair("tea")])
    states = network.encoder(torch.tensor([word.ids for word in words])).last_hidden_state
    attention = network.heads[0].attention
    expected = torch.nn.functional.normalize(states.mean(dim=1), dim=-1)
    torch.testing.assert_close(attention.vectors.data, expected)
    pieces = torch.stack([expected[0], -expected.sum(dim=0), expected[1]])[None]
    pooled = attention(pieces, torch.tensor([[True, True, False]]))
    torch.testing.assert_close(pooled[0], expected[0], atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("pooling", "keywords", "message"),
    [
        ("mean", {"stereotype": ["lazy"]}, "no effect"),
        ("labels", {"stereo": ["lazy"]}, "keywords names 'stereo'"),
        ("labels", {"stereotype": []}, "no keywords"),
        ("labels", {"stereotype": "lazy"}, "a list, or a UTF-8 file"),
        ("max", None, "pooling must be one of"),
    ],
)
def test_wrong_keywords_and_poolings_are_refused(train, pooling, keywords, message):
    with pytest.raises(ScmError, match=message):
        train(posts(2), model={"pooling": pooling}, keywords=keywords)
