"""`scm detect` and `scm_detector` with the ready-trained kind of model, on a small encoder."""

import pickle
import signal

import numpy as np
import pandas as pd
import pytest
import spacy
from dask_clusters import counted_loads, dask_cluster
from live_runs import running, wait_for
from small_detector import save_small_detector, small_detector
from spacy.cli.train import train
from spacy.training import Example
from tiny_encoders import binary, posts, save_docs

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.detector import shipped_configs
from scm_spacy.pretrained.stereotype import StereotypeModel

TEXTS = ["The nurse was kind.", "A clerk came late, and left.", "It rained.", "good bad able"]

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_small_detector(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def expected():
    return StereotypeModel(small_detector())(TEXTS)


def pipeline(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_detector", config={"model": str(model)})
    return nlp


def many_posts(count):
    return pd.DataFrame({"text": [f"{TEXTS[n % 4]} {n // 4 % 25}" for n in range(count)]})


def test_each_post_gets_its_probability_and_a_flagged_one_its_sentence(model, expected):
    frame = pd.DataFrame({"text": [*TEXTS, " "], "year": 2020}, index=list("abcde"))
    rows = scm_spacy.detect(frame, model, keep="year")
    assert list(rows.columns) == ["id", "year", "stereotype", "flagged_sentence"]
    assert rows["stereotype"][:4].tolist() == expected.tolist()
    assert rows.loc["e", ["stereotype", "flagged_sentence"]].isna().all()
    flagged = [text for text, p in zip(TEXTS, expected, strict=True) if p >= 0.5]
    assert 0 < len(flagged) < len(TEXTS)
    assert rows["flagged_sentence"].dropna().tolist() == flagged
    assert rows.attrs["record"]["detection"] == {"read": 4, "flagged": len(flagged)}


def test_by_sentence_each_has_a_row(model, expected):
    rows = scm_spacy.detect(pd.Series([" ".join(TEXTS[:3])]), model, unit="sentence")
    assert rows["passage"].tolist() == [1, 2, 3]
    assert rows["stereotype"].tolist() == expected[:3].tolist()


def test_the_command_writes_a_sentence_as_text(scm, tmp_path):
    texts = ("=1+1 is the sum.", "=SUM(A1) was typed.")
    model = save_small_detector(tmp_path, 0, texts)
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "p.csv", index=False)
    result = scm("detect", tmp_path / "p.csv", "--model", model, "-o", tmp_path / "o.csv")
    assert "1 of 2 posts are flagged" in result.stderr
    assert pd.read_csv(tmp_path / "o.csv")["flagged_sentence"].dropna().item().startswith("'=")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": "parent"}, "reads each post alone"),
        ({"gpu_id": 0}, "runs on the CPU"),
        ({"keep": "stereotype"}, "also a result"),
        ({"language": "fr"}, "English only"),
        ({"encoder": "nowhere"}, "has no config.json"),
    ],
)
def test_a_fault_in_the_options_writes_nothing(model, tmp_path, options, message):
    with pytest.raises(ScmError, match=message):
        scm_spacy.detect_to_file(pd.Series(TEXTS), model, tmp_path / "o.csv", **options)
    assert not list(tmp_path.iterdir())


def test_an_output_in_the_models_place_is_explained():
    with pytest.raises(ScmError, match="output="):
        scm_spacy.detect_to_file(pd.Series(TEXTS), "found.csv")


def test_a_broken_run_resumes(model, tmp_path):
    many_posts(20_000).to_csv(path := tmp_path / "p.csv", index=False)
    arguments = ("detect", path, "--model", model, "-o", tmp_path / "o.csv", "--workers", 1)
    with running("-m", "scm_spacy", *arguments) as process:
        wait_for(lambda: any(tmp_path.rglob("*.shard")))
        process.send_signal(signal.SIGKILL)
    assert scm_spacy.detect_to_file(path, model, tmp_path / "o.csv")["shards"]["resumed"] > 0
    resumed = pd.read_csv(tmp_path / "o.csv")["stereotype"]
    whole = np.tile(scm_spacy.detect(many_posts(100), model)["stereotype"], 200)
    assert resumed.to_numpy() == pytest.approx(whole, abs=1e-6)


def test_a_cluster_gives_the_same_rows_and_loads_the_model_once_a_worker(model, write, tmp_path):
    posts = write("p.csv", many_posts(3000).to_csv())
    with dask_cluster(tmp_path) as cluster:
        cluster.with_two_workers()
        loads = counted_loads(cluster)
        remote = scm_spacy.detect(posts, model, scheduler=cluster.address)
        assert loads() in ([1, 1], [0, 1])
    pd.testing.assert_frame_equal(remote, scm_spacy.detect(posts, model))


def test_the_component_gives_the_commands_probabilities(model, expected):
    nlp = pipeline(model)
    docs = list(nlp.pipe([*TEXTS, " "]))
    assert [doc._.scm_stereotype for doc in docs] == [*expected, None]
    assert nlp(f"So. {TEXTS[2]}")[2:]._.scm_stereotype == expected[2]
    decided = [nlp.get_pipe("scm_detector").decide(doc) for doc in docs]
    assert decided == [["stereotype" if p >= 0.5 else "not_stereotype"] for p in expected] + [[]]


def test_a_saved_pipeline_holds_its_weights(tmp_path, expected):
    nlp = pipeline(weights := save_small_detector(tmp_path))
    nlp.to_disk(tmp_path / "saved")
    pickled = pickle.dumps(nlp)
    weights.unlink()
    for loaded in (spacy.load(tmp_path / "saved"), pickle.loads(pickled)):
        assert loaded(TEXTS[0])._.scm_stereotype == expected[0]
    assert scm_spacy.detect(pd.Series(TEXTS), tmp_path / "saved")["stereotype"][0] == expected[0]


def test_another_categoriser_of_the_pipeline_is_run_too(model, expected, tmp_path):
    nlp = pipeline(model)
    nlp.add_pipe("textcat_multilabel")
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("so"), {"cats": {"spam": 1}})])
    nlp.to_disk(tmp_path)
    rows = scm_spacy.detect(pd.Series(TEXTS), tmp_path)
    assert list(rows.columns) == ["id", "stereotype", "spam"]
    assert rows["stereotype"].tolist() == expected.tolist()


def test_what_only_a_detector_of_ones_own_can_do_is_named(model):
    with pytest.raises(ScmError, match=r"English only.*of your own"):
        spacy.blank("es").add_pipe("scm_detector")
    nlp = pipeline(model)
    sexist = Example.from_dict(nlp.make_doc("so"), {"cats": binary(1, "sexist")})
    with pytest.raises(ScmError, match=r"only 'sexist'.*of your own"):
        nlp.initialize(lambda: [sexist])
    doc = nlp.make_doc("So true.")
    doc._.scm_context = "Elves are lazy."
    with pytest.warns(ScmWarning, match="ignores doc._.scm_context"):
        nlp(doc)


def test_spacy_train_goes_on_from_the_weights(model, tmp_path):
    nlp, rows = spacy.blank("en"), posts(32)
    long = [(" ".join([text] * 40), *rest) for text, *rest in rows[:2]]
    overrides = {
        "paths.train": save_docs(nlp, rows + long, tmp_path / "train.spacy"),
        "paths.dev": save_docs(nlp, posts(16, 1), tmp_path / "dev.spacy"),
        "paths.model": str(model),
        "training.max_steps": 40,
        "training.eval_frequency": 40,
        "training.optimizer.learn_rate.initial_rate": 5e-3,
    }
    train(shipped_configs()["detector-ready"], tmp_path, overrides=overrides)
    texts = pd.Series([row[0] for row in rows])
    labels = np.array([row[-1]["stereotype"] for row in rows])
    before, after = (
        np.abs(scm_spacy.detect(texts, weights)["stereotype"] - labels).mean()
        for weights in (model, tmp_path / "model-last")
    )
    assert after < before / 2
