"""What users stored with a release must open in every later one. Never change `stored/`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import spacy
from spacy.tokens import DocBin
from store_examples import (
    PLAN,
    SPANISH,
    STORED,
    TEXTS,
    annotate,
    corrected_by_sheet,
    portrayals,
    readings,
    spanish_readings,
)

import scm_spacy
from scm_spacy.detector.data.docbins import read_folder
from scm_spacy.detector.experiments.runs import read_runs
from scm_spacy.versions import versions


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


@pytest.fixture(autouse=True, params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def expected(request, tmp_path, monkeypatch):
    """Work in a copy of a release's folder, and give what that release read from it."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    monkeypatch.setenv("SCM_SPACY_HOME", "home")
    return read_json("expected.json")


def test_an_installed_lexicon(expected):
    installed, original = map(scm_spacy.load_lexicon, ("own", "lexicon.csv"))
    assert installed.hash == expected["lexicon_hash"]
    assert installed.to_frame().equals(original.to_frame())
    assert len(installed.rated()) == 3


def test_a_pipeline_with_every_component(expected):
    shutil.rmtree("home")
    for doc, stored in zip(annotate(spacy.load("pipeline")), expected["docs"], strict=True):
        assert readings(doc) == pytest.approx(stored, abs=1e-4)


def test_a_docbin_of_results(expected):
    docs = DocBin().from_disk("docs.spacy").get_docs(spacy.blank("xx").vocab)
    for doc, stored in zip(docs, expected["docs"], strict=True):
        assert readings(doc) == pytest.approx(stored)


def test_a_portrayal_model_and_its_docs(expected):
    if "portrayal" not in expected:
        pytest.skip("This release had no portrayal.")
    nlp = spacy.load("portrayal")
    (stored,) = DocBin().from_disk("portrayal.spacy").get_docs(nlp.vocab)
    for doc in (stored, nlp(stored.text)):
        assert portrayals(doc) == [pytest.approx(x, abs=1e-4) for x in expected["portrayal"]]


def test_a_detector_that_began_as_the_ready_one(expected):
    if "ready_detector" not in expected:
        pytest.skip("This release had no ready-trained detector.")
    found = [doc._.scm_stereotype for doc in spacy.load("ready_detector").pipe(TEXTS)]
    assert found == pytest.approx(expected["ready_detector"], abs=0.02)


def test_a_spanish_lexicon_and_its_pipeline(expected):
    if "spanish" not in expected:
        pytest.skip("This release had only English.")
    rows = scm_spacy.score(pd.Series(SPANISH), lexicon="propio", negation=3)
    assert list(rows["warmth"]) == [1, -1]
    shutil.rmtree("home")
    assert spanish_readings(spacy.load("spanish")) == expected["spanish"]


def test_a_sheet_that_raters_filled_in(expected):
    if "corrected" not in expected:
        pytest.skip("This release drew no samples.")
    assert corrected_by_sheet() == pytest.approx(expected["corrected"])


def test_a_folder_of_training_data():
    data, table = read_folder("data"), pd.read_csv("labelled.csv")
    read = [
        (example.text, example.context, example.cats["stereotype"], split)
        for split, side in data.splits.items()
        for example in side
    ]
    assert read == list(table.itertuples(index=False, name=None))
    assert data.language == "xx"


def test_a_broken_run_is_worked_out_again(monkeypatch):
    later = versions() | {"scm_spacy": "99"}
    monkeypatch.setattr("scm_spacy.corpus.workspace.versions", lambda: later)
    record = scm_spacy.score_to_file("posts.csv", "broken.csv", lexicon="own")
    assert record["shards"]["resumed"] == 0
    stored = pd.read_csv("unbroken.csv")
    assert pd.read_csv("broken.csv")[stored.columns].equals(stored)
    assert not Path(".broken.csv.scm-work").exists()


def test_a_study_is_run_again_from_its_record():
    record, stored = read_json("study/run.json"), pd.read_csv("study/scores.csv")
    assert scm_spacy.plot_plane(stored).axes
    names = ("targets", "by", "denominator", "threshold", "phrases", "lemmas", "negation", "window")
    settings = {name: record["settings"][name] for name in names}
    scm_spacy.study("posts.csv", lexicon=record["lexicon"]["name"], output="study", **settings)
    pd.testing.assert_frame_equal(pd.read_csv("study/scores.csv")[stored.columns], stored)


@pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")
def test_an_experiment():
    runs, stored = read_runs(Path("experiment/runs")), pd.read_csv("experiment/predictions.csv")
    assert [len(run["predictions"]) for run in runs.values()] == [4] * 4
    again = scm_spacy.experiment(PLAN, "experiment", runs=2, progress=False)
    assert list(again.predictions["gold"]) == list(stored["gold"])
    assert runs.keys() <= read_runs(Path("experiment/runs")).keys()
