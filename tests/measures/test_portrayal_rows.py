"""`scm portray`, against direct calls of the model."""

import hashlib
import json
import re
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
from dask_clusters import counted_loads, dask_cluster
from live_runs import running, wait_for
from small_portrayal import ENCODER, encoder_folder, save_small_model, small_adapter

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, PortrayalModel

TARGETS = {"nurse": ["nurse", "nurses"], "doctor": ["doctor"]}
POSTS = pd.DataFrame(
    {
        "id": ["a", "b", "c", "d", "e"],
        "text": [
            "Thé 😀 doctor shouted at the nurse, and the nurses left.",
            "It rained.",
            None,
            "The nurse was kind.",
            "The nurse was kind.",
        ],
        "party": ["x", "y", "x", "y", "x"],
    },
    index=[10, 20, 30, 40, 50],
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_small_model(tmp_path_factory.mktemp("model"))


def direct(*pairs):
    """The scores of texts, each with a pattern for its mentions or None."""
    passages = [
        Passage(text, [found.span() for found in re.finditer(name, text)] if name else ())
        for text, name in pairs
    ]
    return PortrayalModel(small_adapter())(passages)


def scores(table):
    return table[list(SCALES)].to_numpy()


def many_posts(size):
    """Few posts mention a target, so that there are many shards and little to score."""
    texts = [
        f"The {'nurse and the doctor' if n % 80 else 'nurse'} saw {n} people."
        if n % 40 == 0
        else "It is kind."
        for n in range(size)
    ]
    return pd.DataFrame({"text": texts})


def test_a_post_gets_a_row_for_each_target_that_it_mentions(model):
    table = scm_spacy.portray(POSTS, TARGETS, model=model, keep="party")
    assert list(table.columns) == ["id", "party", "target", *SCALES]
    assert table.reset_index().iloc[:, :4].to_numpy().tolist() == [
        [10, "a", "x", "doctor"],
        [10, "a", "x", "nurse"],
        [40, "d", "y", "nurse"],
        [50, "e", "x", "nurse"],
    ]
    first, last = POSTS["text"][10], POSTS["text"][40]
    expected = direct((first, "doctor"), (first, "nurses?"), (last, "nurse"), (last, "nurse"))
    np.testing.assert_array_equal(scores(table), expected)
    rows = table.attrs["record"]["rows"]
    assert (rows["by_target"], rows["posts_without_mention"]) == ({"nurse": 3, "doctor": 1}, 2)


def test_filters_apply_to_posts_and_row_numbers_stand_in_for_ids(model):
    table = scm_spacy.portray(POSTS["text"], TARGETS, model=model, drop_duplicate_texts=True)
    assert table["id"].tolist() == ["1", "1", "4"]
    assert table.attrs["record"]["counts"]["skipped"] == {"duplicate_text": 1}


def test_no_mention_gives_no_rows_and_a_warning(model):
    with pytest.warns(ScmWarning, match="No post mentions 'pilot'"):
        table = scm_spacy.portray(POSTS, "pilot", model=model)
    assert (len(table), list(table.columns)) == (0, ["id", "target", *SCALES])


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_with_a_column_every_row_is_scored_or_counted(scm, tmp_path, model, ending):
    rows = [
        ("@mayorsmith lied again", "Jo Smith"),
        ("She lied again", "Jo Smith"),
        ("😡", "Jo Smith"),
        ("", "Jo Smith"),
        ("  ", "Jo Smith"),
        ("https://example.org/a", "Jo Smith"),
        ("She lied again", " "),
        ("She lied again", "NA"),
    ]
    pd.DataFrame(rows, columns=["text", "who"]).to_csv(tmp_path / "p.csv", index=False)
    output = tmp_path / f"out.{ending}"
    done = scm("portray", "p.csv", "--target-column", "who", "--model", model, "-o", output)
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet}
    table = readers.get(ending, lambda path: pd.read_json(path, lines=True))(output)
    assert table["id"].astype(int).tolist() == list(range(1, 9))
    expected = direct((rows[0][0], "@mayorsmith"), (rows[1][0], None), (rows[2][0], None))
    np.testing.assert_allclose(scores(table)[:3], expected, atol=1e-9)
    assert np.isnan(scores(table)[3:]).all()

    record = json.loads((tmp_path / f"out.{ending}.run.json").read_text("utf-8"))
    counts = {"total": 8, "name_found": 1, "name_not_found": 2, "no_text": 3, "no_target": 2}
    assert counts.items() <= record["rows"].items()
    assert "8 rows = 1 with the name in the text + 2 where it was not found" in done.stderr
    assert "5 of 8 rows have no scores" in done.stderr
    assert record["portrayal"]["sha256"] == hashlib.sha256(model.read_bytes()).hexdigest()
    assert record["portrayal"]["encoder"]["name"] == ENCODER
    assert str(model.parent) not in json.dumps(record)


@pytest.mark.parametrize("option", ["drop_duplicate_texts", "drop_duplicate_ids"])
def test_one_post_on_two_targets_is_no_duplicate(model, option):
    posts = pd.DataFrame({"id": 1, "text": "Ann robbed Bob.", "target": ["Ann", "Bob", "Ann"]})
    options = {"target_column": "target", "keep": "target", option: True}
    assert scm_spacy.portray(posts, model=model, **options)["target"].tolist() == ["Ann", "Bob"]


def test_rows_can_say_whether_the_name_was_found(model, tmp_path):
    posts = pd.DataFrame({"text": ["Ann lied.", "She lied.", ""], "who": "Ann"})
    options = {"target_column": "who", "keep": "name_found", "model": model}
    with pytest.warns(ScmWarning, match="no scores"):
        rows = scm_spacy.portray(posts, **options)
        scm_spacy.portray_to_file(posts, tmp_path / "out.csv", **options)
    for table in (rows, pd.read_csv(tmp_path / "out.csv")):
        assert table["name_found"].tolist() == [True, False, False]


def test_a_sentence_that_does_not_name_the_target_is_not_about_it(model):
    text = "The weather is vile. Jo Smith is honest. Her rival is a crook."
    posts = pd.DataFrame({"text": [text], "who": "Jo Smith"})
    rows = scm_spacy.portray(posts, target_column="who", unit="sentence", model=model)
    alone = scm_spacy.portray(pd.Series(["Jo Smith is honest."]), "Jo Smith", model=model)
    assert rows["passage"].tolist() == [2]
    assert rows["trust"].tolist() == alone["trust"].tolist()


def test_a_column_of_codes_gets_a_warning(model):
    with pytest.warns(ScmWarning, match="No text names its target in 'party'"):
        scm_spacy.portray(POSTS.dropna(), target_column="party", model=model)


def test_a_tag_of_another_language_gets_a_warning(model):
    posts = pd.DataFrame({"text": ["The nurse is kind", "nurse amable"], "lang": ["en", "es"]})
    with pytest.warns(ScmWarning, match="English only, but 1 posts are tagged"):
        scm_spacy.portray(posts, "nurse", model=model)


def test_another_language_is_refused(model):
    texts = pd.Series([f"La nurse de los niños es muy amable con el número {n}" for n in range(3)])
    with pytest.raises(ScmError, match=r"reads English only.*Spanish.*open-es"):
        scm_spacy.portray(texts, "nurse", model=model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name the targets in one way"),
        ({"targets": "nurse", "target_column": "party"}, "Name the targets in one way"),
        ({"target_column": "who"}, "no column 'who' for --target-column"),
        ({"targets": "nurse", "keep": "trust"}, "would hide a column"),
        ({"targets": "nurse", "language": "en,es"}, "English only, but --language keeps 'es'"),
        ({"targets": "pilot", "encoder": "absent"}, "has no config.json"),
        ({"targets": "nurse", "model": "absent"}, "holds no portrayal models"),
    ],
)
def test_a_fault_in_the_options_writes_nothing(model, tmp_path, options, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.portray_to_file(POSTS, tmp_path / "out.csv", **{"model": model} | options)
    assert list(tmp_path.iterdir()) == []


def test_the_file_of_targets_is_not_replaced(model, write):
    targets = write("targets.csv", "target,terms\nnurse,nurse\n")
    with pytest.raises(ScmError, match="both an input and the output"):
        scm_spacy.portray_to_file(POSTS, targets, targets, model=model)


def test_long_texts_make_small_shards_and_rows_keep_their_numbers(model, write):
    long = json.dumps({"text": "The nurse was kind. " + "It rained. " * 1000})
    posts = write("p.jsonl", "\n".join([long] * 4 + ["{broken"] + [long] * 5) + "\n")
    with pytest.warns(ScmWarning, match="1 unreadable"):
        table = scm_spacy.portray(posts, "nurse", model=model)
    assert table["id"].astype(int).tolist() == [1, 2, 3, 4, 6, 7, 8, 9, 10]
    assert table.attrs["record"]["shards"]["total"] == 3


def test_a_broken_run_resumes_but_only_with_the_same_weights(model, tmp_path):
    posts, broken = tmp_path / "p.csv", tmp_path / "broken"
    many_posts(20_000).to_csv(posts, index=False)
    arguments = ("portray", posts, "--target", "nurse", "--model", model, "-o", broken / "o.csv")
    with running("-m", "scm_spacy", *arguments, "--workers", 1) as process:
        wait_for(lambda: any(broken.rglob("*.shard")))
        process.send_signal(signal.SIGKILL)
    shutil.copytree(broken, tmp_path / "other")

    def run(folder, weights):
        record = scm_spacy.portray_to_file(posts, folder / "o.csv", "nurse", model=weights)
        return record["shards"]["resumed"], (folder / "o.csv").read_bytes()

    resumed, rows = run(broken, model)
    assert resumed > 0
    assert run(tmp_path / "whole", model) == (0, rows)
    assert run(tmp_path / "other", save_small_model(tmp_path, seed=1))[0] == 0


def test_a_cluster_gives_the_same_rows_and_the_same_study(model, tmp_path, monkeypatch):
    posts, workers = tmp_path / "p.csv", tmp_path / "workers"
    many_posts(2000).to_csv(posts)
    workers.mkdir()
    # The workers do not share this process's working folder.
    monkeypatch.chdir(encoder_folder().parent)
    options = {"encoder": encoder_folder().name}
    of_study = options | {"portrayal": True, "portrayal_model": model, "examples": 2}
    with dask_cluster(workers) as cluster:
        cluster.with_two_workers()
        loads = counted_loads(cluster)
        remote = scm_spacy.portray(
            posts, TARGETS, model=model, scheduler=cluster.address, **options
        )
        study = scm_spacy.study(posts, TARGETS, scheduler=cluster.address, **of_study)
        assert loads() in ([1, 1], [0, 1])
    pd.testing.assert_frame_equal(remote, scm_spacy.portray(posts, TARGETS, model=model))
    assert len(remote) == 75
    local = scm_spacy.study(posts, TARGETS, **of_study)
    pd.testing.assert_frame_equal(study.means, local.means)
    pd.testing.assert_frame_equal(study.extremes, local.extremes)
