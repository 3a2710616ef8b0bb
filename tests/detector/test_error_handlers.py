"""spaCy's error handlers, with each of the four components."""

import pytest
import spacy
from spacy.util import raise_error

from scm_spacy import ScmError

TEXTS = ["elves are kind", "bad", "robots came today", "pirates are rude"]


@pytest.fixture(params=["scm_lexicon", "scm_projector", "scm_stereotype", "scm_detector"])
def nlp(request, monkeypatch):
    """Its one component fails on any batch that holds the text "bad"."""
    nlp, name = spacy.blank("en"), request.param
    if name == "scm_detector":
        nlp.add_pipe(name, source=request.getfixturevalue("trained"))
        monkeypatch.setattr(nlp.get_pipe(name), "error_handler", raise_error, raising=False)
    else:
        nlp.add_pipe(name)
    predict = nlp.get_pipe(name).predict

    def failing(docs):
        if any(doc.text == "bad" for doc in docs):
            raise RuntimeError("a bad Doc")
        return predict(docs)

    monkeypatch.setattr(nlp.get_pipe(name), "predict", failing)
    return nlp


@pytest.mark.parametrize("own", [False, True])
def test_the_handler_gets_the_bad_doc_alone_and_its_batch_goes_on(nlp, own):
    [(name, pipe)], calls = nlp.pipeline, []

    def handler(name, pipe, docs, error):
        calls.append((name, pipe, [doc.text for doc in docs], str(error)))

    (pipe if own else nlp).set_error_handler(handler)
    assert pipe.get_error_handler() is handler
    docs = list(nlp.pipe(TEXTS))
    assert [doc.text for doc in docs] == [text for text in TEXTS if text != "bad"]
    assert all(doc.user_data for doc in docs)
    assert not nlp("bad").user_data
    assert calls == [(name, pipe, ["bad"], "a bad Doc")] * 2


def test_with_no_handler_the_fault_is_raised(nlp):
    with pytest.raises(RuntimeError, match="a bad Doc"):
        list(nlp.pipe(TEXTS))
    with pytest.raises(RuntimeError, match="a bad Doc"):
        nlp("bad")


@pytest.mark.parametrize(
    ("name", "setting"), [("scm_lexicon", "lexicon"), ("scm_projector", "seeds")]
)
def test_a_fault_in_loading_reaches_the_handler(name, setting, tmp_path):
    nlp, errors = spacy.blank("en"), []
    nlp.add_pipe(name, config={setting: str(tmp_path / "gone.csv")})
    nlp.set_error_handler(lambda name, pipe, docs, error: errors.append(type(error)))
    assert list(nlp.pipe(TEXTS[:2])) == []
    assert errors == [ScmError] * 2
