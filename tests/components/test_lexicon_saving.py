"""scm_lexicon and its results, saved, copied and sent to other processes."""

import json
import pickle
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from scm_spacy import ScmWarning

TEXTS = ["kind honest rude tea cup", "not kinder", "", "cold fish's tea"]
CONFIG = {"denominator": "words", "negation": 2}
SCORES = [0.2, -0.5, None, -1 / 3]


def warmth(docs):
    return [doc._.scm_wcts["warmth"] for doc in docs]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_saved_pipeline_needs_no_file_and_no_import(pipeline, lexicon, write, python, method):
    stop_words = write("stop.txt", "honest\n")
    pipeline(**CONFIG, stop_words=str(stop_words)).to_disk(lexicon.parent / "saved")
    lexicon.unlink()
    stop_words.unlink()
    script = f"""
import json, multiprocessing, spacy

if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    nlp = spacy.load("saved")
    runs = [nlp.pipe({TEXTS * 5!r}, n_process=n, batch_size=3) for n in (2, 1)]
    print(json.dumps([[doc._.scm_wcts["warmth"] for doc in docs] for docs in runs]))
"""
    assert json.loads(python(write("run.py", script))) == [[0, *SCORES[1:]] * 5] * 2


def test_workers_load_a_lexicon_that_is_not_yet_loaded(pipeline):
    assert warmth(pipeline(**CONFIG).pipe(TEXTS, n_process=2, batch_size=1)) == SCORES


def test_bytes(pipeline, lexicon):
    data = pipeline(**CONFIG).to_bytes()
    lexicon.unlink()
    again = pipeline(**CONFIG).from_bytes(data)
    assert warmth(again.pipe(TEXTS)) == SCORES
    assert warmth(pipeline(**CONFIG).from_bytes(again.to_bytes()).pipe(TEXTS)) == SCORES


def test_saved_settings_win_over_the_config(pipeline):
    nlp, data = pipeline(), pipeline(**CONFIG).get_pipe("scm_lexicon").to_bytes()
    with pytest.warns(ScmWarning, match="'denominator', 'negation' that it was saved with"):
        nlp.get_pipe("scm_lexicon").from_bytes(data)
    assert warmth(nlp.pipe(TEXTS)) == SCORES


def test_pickling(pipeline, lexicon):
    nlp = pipeline(**CONFIG)
    docs = list(nlp.pipe(TEXTS))
    lexicon.unlink()
    assert warmth(pickle.loads(pickle.dumps(nlp)).pipe(TEXTS)) == SCORES
    assert warmth(pickle.loads(pickle.dumps(docs))) == SCORES


def test_doc_bin(pipeline):
    docs, vocab = list(pipeline(**CONFIG).pipe(TEXTS)), spacy.blank("en").vocab
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    loaded = list(DocBin().from_bytes(data).get_docs(vocab))
    assert warmth(loaded) == SCORES
    assert [span.label_ for span in loaded[3]._.scm_matches] == ["cold fish", "tea"]
    assert warmth(Doc(vocab).from_bytes(doc.to_bytes()) for doc in docs) == SCORES
    assert warmth(doc.copy() for doc in docs) == SCORES
    with pytest.warns(ScmWarning, match="store_user_data=True"):
        assert warmth(DocBin(docs=docs[:1]).get_docs(vocab)) == [None]


def test_memory_zones_keep_the_string_store_flat(pipeline):
    nlp = pipeline(**CONFIG)
    size = len(nlp.vocab.strings)
    for _ in range(2):
        with nlp.memory_zone():
            docs = list(nlp.pipe(TEXTS))
            assert warmth(docs) == SCORES
            assert docs[3]._.scm_matches[0].label_ == "cold fish"
    assert len(nlp.vocab.strings) == size


def test_assemble_and_package(lexicon, tmp_path, python):
    config = Path(__file__).parents[2] / "scm_spacy" / "configs" / "lexicon.cfg"
    python("-m", "spacy", "assemble", config, "built", "--components.scm_lexicon.lexicon", lexicon)
    lexicon.unlink()
    (tmp_path / "out").mkdir()
    python("-m", "spacy", "package", "built", "out", "--name", "scm", "--build", "none")
    (package,) = (tmp_path / "out").iterdir()
    assert "scm_spacy>=" in (package / "meta.json").read_text()
    nlp = spacy.load(package / "en_scm" / package.name)
    assert warmth(nlp("Kind staff. Cold fish.").sents) == [1, -1]


def test_the_entry_point_is_light(python):
    script = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    modules = set(python("-c", script).split())
    assert "scm_spacy.components.factories" in modules
    assert not modules & {"numba", "pyarrow", "pandas", "simplemma"}


def test_a_saved_pipeline_names_no_folder_of_its_files(lexicon, write, tmp_path):
    nlp = spacy.blank("en")
    files = {"lexicon": [str(lexicon)], "stop_words": str(write("stops.txt", "rude"))}
    nlp.add_pipe("scm_lexicon", config=files)
    nlp.to_disk(tmp_path / "saved")
    saved = [file for file in (tmp_path / "saved").rglob("*") if file.is_file()]
    assert [file.name for file in saved if bytes(tmp_path) in file.read_bytes()] == []
    loaded = spacy.load(tmp_path / "saved")
    assert loaded.get_pipe_config("scm_lexicon")["stop_words"] == "stops.txt"
    assert loaded.config["training"] == nlp.config["training"]
    assert warmth([loaded("kind rude")]) == warmth([nlp("kind rude")]) == [1]
