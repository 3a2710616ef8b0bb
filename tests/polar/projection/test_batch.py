"""`scm polar words` and `scm score --polar`."""

import json

import numpy as np
import pandas as pd
import pytest
import spacy
from tiny_vectors import PLACES, POLES, with_vectors

import scm_spacy
from scm_spacy import ScmWarning

COLUMNS = ["polar_warmth", "polar_competence", "polar_quadrant"]
QUADRANTS = {
    "heroic": "warm-competent",
    "naive": "warm-incompetent",
    "ruthless": "cold-competent",
    "slovenly": "cold-incompetent",
}


def test_the_bundled_table_fills_the_quadrants():
    with pytest.warns(ScmWarning, match="No coordinates in polar-v1: 'qqq'"):
        table = scm_spacy.polar_words([*QUADRANTS, "qqq"])
    assert table["quadrant"].fillna("").tolist() == [*QUADRANTS.values(), ""]


def test_words_are_printed_and_plotted(scm, tmp_path):
    done = scm("polar", "words", "ruthless", "a heroic nurse", "--json", "-o", "plane.svg")
    assert [row["quadrant"] for row in json.loads(done.stdout)] == [
        "cold-competent",
        "warm-competent",
    ]
    assert "a heroic nurse" in (tmp_path / "plane.svg").read_text()


@pytest.mark.parametrize("negation", [0, 2])
def test_the_batch_columns_equal_the_component(negation):
    texts = ["Kind &amp; #CleverNurses", "not rude, just ruthless", "", "the", "naive 😀 @rude"]
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_projector", config={"negation": negation})
    expected = pd.DataFrame([doc._.scm_polar for doc in nlp.pipe(texts)]).add_prefix("polar_")
    found = scm_spacy.score(pd.DataFrame({"text": texts}), polar=True, negation=negation)
    pd.testing.assert_frame_equal(found[COLUMNS], expected)
    assert found["polar_quadrant"].isna().tolist() == [False, False, True, True, False]


def test_the_command_with_vectors(scm, write, tmp_path):
    with_vectors().to_disk(tmp_path / "tiny")
    posts = write("posts.csv", "id,text\na,banker\nb,qqq\n")
    seeds = write("seeds.csv", "axis,high,low\nwarmth,kind,rude\ncompetence,smart,stupid\n")
    options = ["--embeddings", "tiny", "--seeds", seeds, "--method", "paper", "-o", "out.csv"]
    assert "without --polar" in scm("score", posts, *options, status=1).stderr
    scm("score", posts, "--polar", *options)
    table = pd.read_csv(tmp_path / "out.csv")[COLUMNS]
    assert table.iloc[0].tolist() == pytest.approx([*PLACES["banker"], "cold-competent"])
    assert table.iloc[1].isna().all()
    about = json.loads((tmp_path / "out.csv.run.json").read_text())["projection"]
    assert (about["embeddings"], about["seeds"], about["method"]) == ("tiny", "seeds", "paper")


def test_the_projection_takes_the_commands_options_as_keywords():
    chosen = {"embeddings": with_vectors(), "seeds": POLES, "method": "paper"}
    posts = pd.Series(["kind banker"])
    table = scm_spacy.score(posts, polar=True, stop_words=["kind"], **chosen)
    assert table[COLUMNS[:2]].iloc[0].tolist() == pytest.approx(PLACES["banker"])


def test_the_bundled_table_follows_no_lemmas():
    posts = pd.Series(["liars"])
    with_lemmas, without = (scm_spacy.score(posts, polar=True, lemmas=x) for x in (True, False))
    assert with_lemmas["polar_warmth"][0] < 0
    assert np.isnan(without["polar_warmth"][0])


def test_other_vectors_under_one_name_change_the_hash():
    moved = with_vectors()
    moved.vocab.set_vector("nurse", np.array([2, 1, 2], "f"))
    first, second = (scm_spacy.load_projector(nlp, POLES) for nlp in (with_vectors(), moved))
    assert first.describe()["hash"] != second.describe()["hash"]
