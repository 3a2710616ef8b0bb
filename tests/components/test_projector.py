"""scm_projector on the bundled table and on a pipeline's vectors."""

import json
import pickle

import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin
from tiny_vectors import PLACES, POLES, with_vectors

from scm_spacy import ScmError, ScmWarning

NOWHERE = {"warmth": None, "competence": None, "quadrant": None}
TEXTS = ["The nurse", "banker!", "", "qqq"]
EXPECTED = ["warm-competent", "cold-competent", None, None]


def coordinates(text):
    return [text._.scm_polar["warmth"], text._.scm_polar["competence"]]


def quadrants(docs):
    return [doc._.scm_polar["quadrant"] for doc in docs]


@pytest.fixture
def nlp():
    nlp = with_vectors()
    nlp.add_pipe("scm_projector", config={"seeds": POLES, "method": "paper"})
    return nlp


def test_a_blank_pipeline_needs_nothing():
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_projector")
    doc = nlp("They were ruthless but heroic")
    assert quadrants(doc) == [None, None, "cold-competent", None, "warm-competent"]
    assert coordinates(doc) == pytest.approx(
        np.mean([coordinates(doc[2]), coordinates(doc[4])], axis=0)
    )
    again = spacy.blank("en")
    again.add_pipe("scm_projector")
    assert again.from_bytes(nlp.to_bytes())(doc.text)._.scm_polar == doc._.scm_polar


def test_doc_span_and_token(nlp):
    doc = nlp("The warm-hearted nurse and the banker")
    assert coordinates(doc[4]) == pytest.approx(PLACES["nurse"])
    assert (
        coordinates(doc[1])
        == coordinates(doc[3])
        == pytest.approx(PLACES["warm-hearted"], abs=1e-6)
    )
    assert coordinates(doc[4:]) == pytest.approx(
        np.mean([PLACES["nurse"], PLACES["banker"]], axis=0)
    )
    assert doc[0]._.scm_polar == doc[5:7]._.scm_polar == nlp("")._.scm_polar == NOWHERE
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:4])
    assert coordinates(doc[1]) == pytest.approx(PLACES["nurse"])


def test_instances_keep_apart(nlp):
    seeds = {"status": {"high": ["stupid"], "low": ["banker"]}}
    nlp.add_pipe("scm_projector", name="status", config={"seeds": seeds})
    nlp.add_pipe("scm_projector", name="table", config={"embeddings": "polar-v1"})
    nlp.add_pipe("scm_lexicon")
    doc = nlp("banker ruthless")
    assert coordinates(doc) == pytest.approx(PLACES["banker"])
    assert doc._.scm_polar_from("status")["status"] < 0
    assert doc[1]._.scm_polar_from("table")["quadrant"] == "cold-competent"
    assert doc._.scm_wcts["warmth"] < 0
    with pytest.raises(ScmError, match="not by 'other'"):
        doc._.scm_polar_from("other")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_saved_pipeline_needs_no_file_and_no_import(write, tmp_path, python, method):
    seeds = write("seeds.csv", "axis,high,low\nwarmth,kind,rude\ncompetence,smart,stupid\n")
    with_vectors().to_disk(tmp_path / "tiny")
    nlp = spacy.blank("en")
    config = {"embeddings": str(tmp_path / "tiny"), "seeds": str(seeds), "method": "paper"}
    nlp.add_pipe("scm_projector", config=config)
    nlp.to_disk(tmp_path / "saved")
    seeds.unlink()
    (tmp_path / "tiny").rename(tmp_path / "gone")
    script = f"""
import json, multiprocessing, spacy

if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    docs = spacy.load("saved").pipe({TEXTS * 3!r}, n_process=2, batch_size=2)
    print(json.dumps([doc._.scm_polar["quadrant"] for doc in docs]))
"""
    assert json.loads(python(write("run.py", script))) == EXPECTED * 3


def test_workers_and_copies_find_the_axes_themselves(nlp):
    assert quadrants(pickle.loads(pickle.dumps(nlp)).pipe(TEXTS)) == EXPECTED
    assert quadrants(nlp.pipe(TEXTS, n_process=2, batch_size=1)) == EXPECTED


def test_doc_bin(nlp):
    docs, vocab = list(nlp.pipe(TEXTS)), spacy.blank("en").vocab
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    loaded = list(DocBin().from_bytes(data).get_docs(vocab))
    assert quadrants(loaded) == EXPECTED
    assert coordinates(loaded[0][1]) == pytest.approx(PLACES["nurse"])
    with pytest.warns(ScmWarning, match="no scores from scm_projector"):
        assert next(DocBin(docs=docs).get_docs(vocab))._.scm_polar == NOWHERE


def test_first_use_inside_a_memory_zone(nlp):
    for _ in range(2):
        with nlp.memory_zone():
            assert quadrants(nlp.pipe(TEXTS)) == EXPECTED


def test_vectors_on_a_gpu_are_copied_to_the_host(nlp):
    class OnDevice:
        """As a CuPy array does, it gives its values up only through `get`."""

        def __init__(self, array):
            self.shape, self.size, self.get = array.shape, array.size, lambda: array

        def __array__(self, *args, **kwargs):
            raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    doc = nlp.make_doc("nurse")
    nlp.vocab.vectors.data = OnDevice(nlp.vocab.vectors.data)
    assert coordinates(nlp(doc)) == pytest.approx(PLACES["nurse"])
