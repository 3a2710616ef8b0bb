"""scm_projector on a real small sentence encoder, which is downloaded."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import spacy
from spacy.tokens import DocBin

import scm_spacy
from scm_spacy import ScmError

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "They are always friendly. The others are never friendly."


def coordinates(text):
    return [text._.scm_polar["warmth"], text._.scm_polar["competence"]]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("scm_projector", config={"embeddings": ENCODER})
    return nlp


def test_negation_changes_the_side(nlp):
    texts = ["friendly", "never friendly", "They are smart.", "They are not smart at all.", "!"]
    friendly, never, smart, not_smart, empty = map(coordinates, nlp.pipe(texts))
    assert friendly[0] > 0 > never[0]
    assert smart[1] > 0 > not_smart[1]
    assert empty == [None, None]


def test_names_identity_terms_and_descriptions_add_nothing(nlp):
    for texts in (
        ["Jamal is here.", "Emily is here.", "Grace is here.", "Will Smith is here."],
        ["He is a Black nurse.", "She is an Asian nurse.", "is a nurse."],
        ["He has dark skin.", "She has fair skin."],
    ):
        first, *others = map(coordinates, nlp.pipe(texts))
        assert np.allclose(others, first, atol=1e-4)
    assert coordinates(nlp("I met John Smith.")[2:4]) == [None, None]
    assert coordinates(nlp("Hardly friendly"))[0] < 0


def test_a_neutral_text_has_no_quadrant(nlp):
    neutral, judging = nlp.pipe(["The meeting is on Tuesday at noon.", "They are cruel."])
    assert neutral._.scm_polar["quadrant"] is None
    assert judging._.scm_polar["quadrant"].startswith("cold")


def test_spans_and_tokens_are_read_as_texts_of_their_own(nlp):
    doc = nlp(TEXT)
    for part in (*doc.sents, doc[8:10], doc[3]):
        assert coordinates(part) == pytest.approx(coordinates(nlp(part.text)), abs=1e-4)


def test_the_end_of_a_long_text_counts(nlp):
    start = "The bus left at nine. " * 60
    warm, cold = (coordinates(nlp(start + f"They are {word}. " * 60)) for word in ("kind", "cruel"))
    assert warm[0] > 0 > cold[0]


def test_saved_whole_and_right_in_other_processes(nlp, write, tmp_path, python):
    doc = nlp(TEXT)
    nlp.to_disk(tmp_path / "saved")
    assert "sentence-transformers>=5" in (tmp_path / "saved" / "meta.json").read_text()
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    script = f"""
import json, os
os.environ.update(HF_HUB_OFFLINE="1", HF_HOME="empty", HF_HUB_CACHE="empty")
import spacy
from spacy.tokens import DocBin

(doc,) = DocBin().from_disk("docs.spacy").get_docs(spacy.blank("en").vocab)
found = [part._.scm_polar["warmth"] for part in (doc, doc[3], *doc.sents)]
try:
    doc[8:10]._.scm_polar
except ValueError as error:
    found.append(str(error))
nlp = spacy.load("saved")
found.append(doc[8:10]._.scm_polar["warmth"])
docs = nlp.pipe([{TEXT!r}] * 2, n_process=2, batch_size=1)
found += [doc[8:10]._.scm_polar["warmth"] for doc in docs]
print(json.dumps(found))
"""
    found = json.loads(python(write("run.py", script)))
    assert "needs the encoder that read it" in found.pop(4)
    parts = (doc, doc[3], *doc.sents, *[doc[8:10]] * 3)
    assert found == pytest.approx([coordinates(part)[0] for part in parts], abs=1e-4)


def test_the_batch_path_reads_whole_posts():
    seeds = {"warmth": {"high": ["They love helping us."], "low": ["They hate and cheat us."]}}
    projector = scm_spacy.load_projector(ENCODER, seeds)
    texts = ["She loves to help.", None, "He cheats everyone."]
    found = scm_spacy.score(pd.DataFrame({"text": texts}), polar=projector)
    assert np.sign(found["polar_warmth"]).fillna(0).tolist() == [1, 0, -1]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ScmError, match=r"scm_spacy\[transformers\]"):
        scm_spacy.load_projector(ENCODER)
