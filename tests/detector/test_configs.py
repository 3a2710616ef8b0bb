import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.cli.package import package
from spacy.cli.train import train
from spacy.training import Example
from tiny_encoders import make_docs, posts, replies, save_docs

import scm_spacy
from scm_spacy.errors import ScmWarning

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = sorted(path.stem for path in CONFIGS.glob("*.cfg") if "[training]" in path.read_text())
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
