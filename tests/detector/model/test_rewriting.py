"""Preprocessing and generalisation, alone and as parts of the saved pipeline."""

import pickle
import shutil
import sys

import numpy as np
import pytest
import spacy
from tiny_encoders import binary, posts

from scm_spacy import ScmError, ScmWarning
from scm_spacy.detector.model.heads import infer_heads
from scm_spacy.detector.model.inputs import Pair
from scm_spacy.detector.model.rewriting import Rewriter, TermFinder, preprocess, replaced

TERMS = {"rude": ["lazy", "greedy"]}


def two_tasks():
    return [
        (text, None, cats | binary(1 - cats["stereotype"], "calm")) for text, _, cats in posts(8)
    ]


def test_a_saved_pipeline_rewrites_with_no_outside_file(train, tmp_path, write):
    names = spacy.blank("en")
    patterns = [{"label": "PER", "pattern": "Oberon"}, {"label": "GPE", "pattern": "Elf Land"}]
    names.add_pipe("entity_ruler").add_patterns(patterns)
    terms = write("given/terms.csv", "term,category\nlazy,rude\npirate,robots\n")
    names.to_disk(tmp_path / "given" / "names")
    start = {"preprocess": True, "terms": str(terms), "entities": str(tmp_path / "given" / "names")}
    trained = train(posts(8), 3, start=start)
    trained.to_disk(tmp_path / "model")
    shutil.rmtree(tmp_path / "given")

    text = "@ann Oberon of Elf Land: pirates are LAZY 🐈 https://example.org"
    expected = "person of place: robots are rude :cat: [URL]"
    loaded = spacy.load(tmp_path / "model")
    for nlp in (loaded, pickle.loads(pickle.dumps(loaded))):
        doc = nlp(text)
        assert doc.text == text
        assert nlp.get_pipe("scm_detector").reads(doc) == {"stereotype": Pair(expected)}
        assert doc.cats == trained(text).cats == nlp(expected).cats != nlp("elves are tea").cats
        assert doc[:]._.scm_stereotype == doc._.scm_stereotype


def test_training_sees_the_same_text_as_prediction(train):
    rewritten = [(f"@ann {text}", f"{text} @bo", cats) for text, _, cats in posts(8)]
    by_hand = [
        (x := text.replace("lazy", "rude").replace("greedy", "rude"), x, cats)
        for text, _, cats in posts(8)
    ]
    ours = train(rewritten, 3, start={"preprocess": True, "terms": TERMS})
    assert ours("elves are lazy").cats == train(by_hand, 3)("elves are rude").cats


def test_only_the_named_heads_read_the_generalised_text(train):
    nlp = train(two_tasks(), 3, start={"terms": TERMS, "generalise_heads": ["calm"]})
    lazy, rude = nlp("elves are lazy"), nlp("elves are rude")
    assert lazy.cats["calm"] == pytest.approx(rude.cats["calm"], abs=1e-6)
    assert lazy.cats["stereotype"] != pytest.approx(rude.cats["stereotype"], abs=1e-6)


def test_each_task_trains_on_its_own_view_of_a_text():
    options = dict.fromkeys(("entities", "hypernyms", "tagger"))
    rewriter = Rewriter.load("en", preprocess=False, terms=TERMS, heads=["calm"], **options)
    golds = [binary(1), binary(1, "calm"), binary(1) | binary(0, "calm")]
    views = rewriter.views(infer_heads(golds), [Pair("lazy")] * 3, golds)
    assert [pair.text for pair in views.pairs] == ["lazy", "rude", "lazy", "rude"]
    assert views.rows[2].tolist() == [3, 3, 2, 2]
    random = np.random.default_rng(0)
    logits, gradient = random.random((4, 4)), random.random((3, 4))
    forward, backward = views.gather(logits) * gradient, logits * views.scatter(gradient)
    assert forward.sum() == pytest.approx(backward.sum())


def test_a_text_that_is_only_a_handle_is_still_classified(train):
    assert 0 < train(posts(8), start={"preprocess": True})("@ann")._.scm_stereotype < 1


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"generalise_heads": ["stereotype"]}, "no effect without terms or entities"),
        ({"generalise_heads": ["sexist"], "terms": TERMS}, "generalise_heads names 'sexist'"),
        ({"entities": "blank:en"}, "finds none of"),
        ({"entities": "no_such_pipeline"}, "did not load"),
        ({"tagger": "anywhere"}, "train on the data that `scm data tag` wrote"),
    ],
)
def test_mistakes_are_named(train, start, message):
    with pytest.raises(ScmError, match=message):
        train(posts(8), start=start)


def test_terms_that_never_occur_are_reported(train):
    with pytest.warns(ScmWarning, match="changes no training text"):
        train(posts(8), start={"terms": {"looks": ["jupe"]}})


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (
            "@ann @bo@social.example so true😂😂",
            "en",
            "so true :face_with_tears_of_joy: :face_with_tears_of_joy:",
        ),
        (
            "See https://example.org/@a?b=1, www.example.org. #TooTrue",
            "en",
            "See [URL], [URL]. #TooTrue",
        ),
        ("ask u/ann or /u/bo, not ann@example.org", "en", "ask or , not ann@example.org"),
        ("qué 🐈", "es", "qué :gato:"),
        ("🐈", "xx", ":cat:"),
        ("@ann", "en", ""),
    ],
)
def test_preprocessing(text, language, expected):
    assert preprocess(text, language) == expected


def test_preprocessing_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "emoji", None)
    with pytest.raises(ScmError, match=r"scm_spacy\[transformers\]"):
        preprocess("hello")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Such a DRAMA QUEEN 😂 doing the dishes.", "Such a behaviour 😂 doing the activity."),
        ("cookies for the drama club", "cookies for the drama club"),
        ("#TalkativeCook #SoTalkativeNow", "#behaviour activity #So behaviour Now"),
        ("é 😂 cook http://example.org/cook", "é 😂 activity http://example.org/cook"),
        ("", ""),
    ],
)
def test_terms_give_way_to_their_category(text, expected):
    terms = {"behaviour": ["talkative", "drama queen"], "activity": ["cook", "dish"]}
    [found] = TermFinder.load(terms, lemmas=True)([text])
    assert replaced(text, found) == expected


def test_of_overlapping_replacements_the_longer_is_made():
    assert replaced("Cook Islands tea", [(0, 4, "activity"), (0, 12, "place")]) == "place tea"
