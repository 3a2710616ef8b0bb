import json

import numpy as np
import pandas as pd
import pytest
from tiny_vectors import POLES, VECTORS, with_vectors

from scm_spacy import ScmError, polar_validate

# With these axes, warmth has the sign of x - y / 3.
MORE = {"good": (2, 0, 1), "fine": (1, 0, 3), "odd": (-1, 0, 3), "evil": (-3, 0, 1)}
RATED = {"kind": 1, "good": 0.9, "fine": 0.6, "odd": 0.7, "evil": -1, "nurse": 0.1, "qqq": 1}


@pytest.fixture
def chosen():
    return {"embeddings": with_vectors(VECTORS | MORE), "seeds": POLES, "method": "paper"}


def rated(values):
    return pd.DataFrame({"term": list(values), "warmth": list(values.values())})


def test_accuracy_leaves_out_seeds_and_neutral_words(chosen):
    (row,) = polar_validate(rated(RATED), **chosen).to_dict("records")
    x = [2 / 5**0.5, 1 / 10**0.5, -1 / 10**0.5, -3 / 10**0.5, 1 / 9]
    assert row == pytest.approx(
        {
            "dimension": "warmth",
            "texts": 7,
            "coverage": 6 / 7,
            "seeds_left_out": 1,
            "tested": 4,
            "accuracy": 3 / 4,
            "balanced_accuracy": (2 / 3 + 1) / 2,
            "pearson": np.corrcoef(x, [0.9, 0.6, 0.7, -1, 0.1])[0, 1],
            "spearman": 0.7,
        }
    )


def test_a_held_out_seed_does_not_help_to_project_itself():
    # Nothing but its own label says that `odd` is warm.
    vectors = {f"w{i}": (1, 0, 0) for i in range(10)} | {f"c{i}": (-1, 0.1, 0) for i in range(10)}
    nlp = with_vectors(vectors | {"odd": (-0.2, 0, 1)})
    seeds = rated({word: 1 if word[0] in "wo" else -1 for word in [*vectors, "odd"]})
    (row,) = polar_validate(seeds, embeddings=nlp, seeds=seeds, hold_out=True).to_dict("records")
    assert (row["tested"], row["seeds_left_out"], row["accuracy"]) == (21, 0, 20 / 21)
    (row,) = polar_validate(seeds, embeddings=nlp, seeds=seeds).to_dict("records")
    assert (row["tested"], row["seeds_left_out"]) == (0, 21)
    assert np.isnan(row["accuracy"])


def test_each_fold_has_its_own_seeds(write, chosen):
    head = "Fold,Sentence,Target\n"
    seeds = write("train.csv", f"{head}0,kind,warm\n0,rude,cold\n1,kind,cold\n1,rude,warm\n")
    test = write("test.csv", f"{head}0,so good,warm\n1,so good,cold\n1,so evil,cold\n")
    table = polar_validate(test, **chosen | {"seeds": seeds})
    assert table[["tested", "accuracy"]].to_numpy().tolist() == [[3, 2 / 3]]


def test_a_quadrant_needs_both_signs(write, chosen):
    test = write("test.csv", "Sentence,Target\nnurse,warm_comp\nbanker,cold-incompetent\n")
    table = polar_validate(test, **chosen).set_index("dimension")
    assert table["accuracy"].to_dict() == {"warmth": 1, "competence": 0.5, "quadrant": 0.5}


def test_no_shared_axis(chosen):
    with pytest.raises(ScmError, match="rates 'valence', but the axes are 'warmth'"):
        polar_validate(pd.DataFrame({"term": ["a", "b"], "valence": [1, -1]}), **chosen)


def test_the_bundled_table_can_be_named():
    test = rated({"unneighborly": -1, "openhearted": 1})
    table = polar_validate(test, embeddings="polar-v1")
    assert table["accuracy"].tolist() == [1]
    assert table.attrs["record"]["settings"]["hold_out"] is False


def test_the_table_of_another_language_is_the_one_that_is_tested():
    table = polar_validate(rated({"amables": 1, "crueles": -1}), embeddings="open-es")
    assert table.attrs["record"]["projection"]["embeddings"] == "open-es"
    assert table[["coverage", "accuracy"]].to_numpy().tolist() == [[1, 1]]


def test_the_command_on_the_bundled_table(scm, write):
    test = write("test.csv", "term,warmth\nkind,1\nunneighborly,-1\nopenhearted,1\nqqq,1\n")
    done = scm("polar", "validate", test, "--json")
    (row,) = json.loads(done.stdout)
    assert (row["coverage"], row["seeds_left_out"], row["accuracy"]) == (0.75, 1, 1)
    assert "model-labelled" in done.stderr
