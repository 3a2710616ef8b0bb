import json
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import pandas as pd
import pytest
import spacy
from spacy.cli import app
from spacy.cli.evaluate import evaluate
from spacy.cli.package import package
from spacy.cli.train import train
from spacy.training import Example
from tiny_encoders import binary, make_docs, posts, replies, save_docs
from typer.testing import CliRunner

import scm_spacy
from scm_spacy.errors import ScmWarning

CONFIGS = Path(__file__).parents[2] / "scm_spacy" / "configs"
OTHERS = {"lexicon", "portrayal", "detector-ready"}
NAMES = sorted({path.stem for path in CONFIGS.glob("*.cfg")} - OTHERS)
RATE = "training.optimizer.learn_rate"
# It runs in a new process, which has not imported scm_spacy.
RELOAD = """
import json, sys, spacy
found = []
for path in sys.argv[1:]:
    nlp = spacy.load(path)
    doc = nlp("elves are all lazy")
    found.append([doc._.scm_stereotype, doc[:2]._.scm_stereotype])
print(json.dumps(found))
"""

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")


def run_training(name, folder, train_rows, dev_rows, steps, overrides):
    nlp = spacy.blank("en")
    overrides = {
        "paths.train": save_docs(nlp, train_rows, folder / "train.spacy"),
        "paths.dev": save_docs(nlp, dev_rows, folder / "dev.spacy"),
        "training.max_steps": steps,
        "training.eval_frequency": steps,
        **overrides,
    }
    train(CONFIGS / f"{name}.cfg", folder, overrides=overrides)
    return folder / "model-last"


@pytest.fixture(scope="module")
def models(encoders, tmp_path_factory):
    models = {}
    for name in NAMES:
        family = "roberta" if name in ("detector", "context", "multilingual") else "bert"
        overrides = {"vars.encoder": encoders[family], f"{RATE}.initial_rate": 0.02}
        overrides = {} if name == "quick" else {**overrides, f"{RATE}.warmup_steps": 2}
        rows, folder = replies if name == "context" else posts, tmp_path_factory.mktemp(name)
        steps = 60 if name == "context" else 25
        models[name] = run_training(name, folder, rows(32), rows(16, 1), steps, overrides)
    return models


@pytest.mark.parametrize("name", NAMES)
def test_each_config_learns_and_spacy_evaluate_shows_it(models, name, tmp_path, capsys):
    rows = (replies if name == "context" else posts)(20, 2)
    path = save_docs(spacy.blank("en"), rows, tmp_path / "test.spacy")
    scores = evaluate(str(models[name]), path, tmp_path / "scores.json", silent=False)
    assert scores["cats_score"] == 1
    assert "not_stereotype" in capsys.readouterr().out


@pytest.mark.parametrize("name", [*NAMES, "lexicon"])
def test_spacy_debug_runs_on_each_config(name, encoders, tmp_path):
    config = spacy.util.load_config(path := CONFIGS / f"{name}.cfg")
    # `debug data` fails on fewer than 100 different texts.
    rows = [(f"{text} {i}", context, cats) for i, (text, context, cats) in enumerate(replies(100))]
    data = save_docs(spacy.blank("en"), rows, tmp_path / "data.spacy")
    given = ["--paths.train", data, "--paths.dev", data]
    given += ["--vars.encoder", encoders["bert"]] if "vars" in config else []
    trained = {"scm_detector", "textcat", "transformer"}.intersection(config["components"])
    for command, more, said in [
        ("config", ["--show-functions", "--show-variables"], "Config is valid"),
        ("data", given, "100 training docs"),
        *(("model", [pipe, "-P3", *given], "model looks good") for pipe in sorted(trained)),
    ]:
        done = CliRunner().invoke(app, ["debug", command, str(path), *more], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        assert said in done.output


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_model_learns_from_further_updates(models, name, examples):
    nlp = spacy.load(models[name])
    text, context, cats = (replies if name == "context" else posts)(2)[1]
    batch = examples(nlp, [(text, context, dict(zip(cats, (0.0, 1.0), strict=True)))])
    before = nlp(batch[0].reference.copy())._.scm_stereotype
    optimizer = nlp.resume_training()
    assert optimizer.learn_rate == (0.001 if name == "quick" else 0.02)
    for _ in range(3):
        nlp.update(batch, sgd=optimizer)
    assert nlp(batch[0].reference.copy())._.scm_stereotype < before - 1e-4


def test_a_pipeline_of_the_first_release_learns_from_further_updates(examples, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "project" / "stored" / "0.1.0")
    nlp = spacy.load("pipeline", exclude=["scm_lexicon", "vectors", "encoder"])
    before = nlp("so true")._.scm_stereotype
    nlp.update(examples(nlp, [("so true", None, binary(before < 0.5))]))
    assert nlp.resume_training().learn_rate == 0.01
    assert abs(nlp("so true")._.scm_stereotype - (before < 0.5)) < abs(before - (before < 0.5))


def test_max_steps_shapes_the_schedule_of_spacy_train():
    overrides = {"training.max_steps": 500}
    config = spacy.util.load_config(CONFIGS / "detector.cfg", overrides, interpolate=True)
    rates = spacy.registry.resolve(config["training"])["optimizer"].schedules["learn_rate"]
    assert [next(rates) for _ in range(500)][99::100] == pytest.approx(
        [2e-5, 1.5e-5, 1e-5, 5e-6, 0]
    )


def test_a_pipeline_that_can_be_trained_further_is_pickled_and_freed(train):
    nlp = pickle.loads(pickle.dumps(train(posts(2), 0)))
    nlp.config["training"]["optimizer"]["learn_rate"] = "${training.dropout}"
    assert nlp.resume_training().learn_rate == 0.1
    held = weakref.ref(nlp)
    del nlp
    assert held() is None


@pytest.mark.parametrize("listed", [None, [], ["spacy_transformers==2.0.3"]])
def test_a_package_needs_transformers_though_its_detector_is_sourced(trained, tmp_path, listed):
    nlp = spacy.blank("en", meta={} if listed is None else {"requirements": listed})
    nlp.add_pipe("scm_detector", source=trained)
    nlp.to_disk(tmp_path / "model")
    package(tmp_path / "model", tmp_path, name="tiny", version="1.0.0", create_sdist=False)
    needs = json.loads((tmp_path / "en_tiny-1.0.0" / "meta.json").read_text())["requirements"]
    assert [x for x in needs if "transformers" in x] == (listed or ["spacy-transformers>=2.0"])


def test_a_detector_that_names_emoji_needs_that_package(train):
    assert "emoji>=2.14" in train(posts(2), 0, start={"preprocess": True}).meta["requirements"]


@pytest.mark.filterwarnings("ignore:.*no gold label")
@pytest.mark.parametrize(
    ("label", "frozen"), [("stereotype", True), ("rude", True), ("rude", False)]
)
def test_a_sourced_detector_that_is_not_updated_keeps_its_threshold(
    models, tmp_path, label, frozen
):
    source = spacy.load(models["detector-cpu"])
    source.get_pipe("scm_detector").cfg["thresholds"] = {"stereotype": 0.125}
    source.to_disk(tmp_path / "source")
    config = spacy.util.load_config(CONFIGS / "quick.cfg")
    config["nlp"]["pipeline"].append("scm_detector")
    config["components"]["scm_detector"] = {"source": str(tmp_path / "source")}
    config["corpora"] = spacy.util.load_config(CONFIGS / "detector.cfg")["corpora"]
    config["training"]["frozen_components"] = ["scm_detector"] if frozen else []
    config["training"]["annotating_components"] = ["scm_detector"]
    config.to_disk(tmp_path / "sourced.cfg")
    rows = [(text, None, binary(cats["stereotype"], label)) for text, _, cats in posts(16)]
    model = run_training(tmp_path / "sourced", tmp_path, rows, rows, 5, {})
    nlp = spacy.load(model)
    assert nlp.get_pipe("scm_detector").thresholds == {"stereotype": 0.125}
    assert nlp.meta["performance"]["cats_score"] == 1
    assert nlp.meta["requirements"] == ["spacy-transformers>=2.0"]


def test_each_model_and_a_package_load_in_a_new_process(models, tmp_path):
    package(models["detector"], tmp_path, name="tiny", version="1.0.0", create_sdist=False)
    folder = tmp_path / "en_tiny-1.0.0"
    needs = json.loads((folder / "meta.json").read_text())["requirements"]
    assert {"scm_spacy", "spacy-transformers"} == {need.split(">")[0] for need in needs}
    paths = [*models.values(), folder / "en_tiny" / "en_tiny-1.0.0"]
    command = [sys.executable, "-c", RELOAD, *paths]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr
    for path, found in zip(
        [*models.values(), models["detector"]], json.loads(done.stdout), strict=True
    ):
        nlp = spacy.load(path)
        docs = [nlp("elves are all lazy"), nlp("elves are")]
        assert found == pytest.approx([doc.cats["stereotype"] for doc in docs], abs=1e-6)
        assert all(getattr(doc._, "trf_data", None) is None for doc in docs)


def test_stock_textcat_warns_when_it_predicts_one_class(models):
    nlp = spacy.load(models["quick"])
    docs = make_docs(nlp, [("robots came today", None, cats) for *_, cats in posts(4)])
    with pytest.warns(ScmWarning, match="one class for all 4 texts"):
        nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in docs])


def test_a_real_encoder_learns_a_task_that_needs_the_context(tmp_path):
    rows = replies(60)
    seen = [row for row in rows if "pirates" not in row[1]]
    unseen = [row for row in rows if "pirates" in row[1]]
    overrides = {f"{RATE}.warmup_steps": 2, "training.batcher.size": 8}
    model = run_training("detector-cpu", tmp_path, seen, seen[:8], 16, overrides)
    path = save_docs(spacy.blank("en"), unseen, tmp_path / "test.spacy")
    # Every text is the same, so with no context the macro-F1 would be under 0.5.
    assert evaluate(str(model), path)["cats_score"] == 1


def test_the_command_finds_the_configs(scm):
    assert Path(scm("configs", "context").stdout.strip()).samefile(CONFIGS / "context.cfg")
    assert {row["name"] for row in json.loads(scm("configs", "--json").stdout)} >= set(NAMES)
    assert "The recommended detector" in scm("configs").stdout
    assert "only 'context', " in scm("configs", "contexts", status=1).stderr


@pytest.mark.parametrize("name", ["quick", "textcat"])
def test_detect_runs_stock_pipelines(models, name):
    texts = ["elves are all lazy", "robots came today"]
    found = scm_spacy.detect(pd.Series(texts), models[name])
    expected = [doc._.scm_stereotype for doc in spacy.load(models[name]).pipe(texts)]
    assert list(found.columns) == ["id", "stereotype"]
    assert found["stereotype"].tolist() == pytest.approx(expected, abs=1e-6)
