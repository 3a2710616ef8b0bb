"""Preprocessing and generalisation, as parts of the saved pipeline."""

import pickle
import shutil

import numpy as np
import pytest
import spacy
from tiny_encoders import binary, posts

from scm_spacy import ScmError, ScmWarning
from scm_spacy.detector.model.heads import infer_heads
from scm_spacy.detector.model.inputs import Pair
from scm_spacy.detector.model.rewriting import Rewriter, make_views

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
    views = make_views(rewriter, infer_heads(golds), [Pair("lazy")] * 3, golds)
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
