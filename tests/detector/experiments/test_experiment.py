import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import spacy
from live_runs import running, wait_for
from tiny_encoders import binary, posts, replies

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.detector.experiments import TABLES
from scm_spacy.detector.experiments.plan import read_plan
from scm_spacy.detector.experiments.runs import read_runs, variant_digest

HOSTILE = "=so <img src=x onerror=alert(1)> true"
pytestmark = pytest.mark.filterwarnings("ignore::scm_spacy.errors.ScmWarning")


@pytest.fixture(scope="module")
def plan(tmp_path_factory, save_data, tiny):
    """Only the context tells the label, so the baseline can but guess."""
    folder = tmp_path_factory.mktemp("plan")
    test = [(HOSTILE, context, cats) for _, context, cats in replies(20, 2)]
    train = [(HOSTILE, context, cats) for _, context, cats in replies(32)]
    train += train[::2] * 2  # So that its guess is always no.
    save_data(folder / "data", train=train, dev=test[:8], test=[*test, ("so", None, {})])
    shared = "".join(f"{key} = {json.dumps(value)}\n" for key, value in tiny.items())
    (folder / "plan.toml").write_text(
        f'config = "detector-cpu"\ndata = "data"\n{shared}'
        "[variants.none]\ncomponents.scm_detector.context = false\n"
        '[variants."<b>parent</b>"]\n',
        encoding="utf-8-sig",
    )
    return folder / "plan.toml"


@pytest.fixture(scope="module")
def finished(plan):
    return scm_spacy.experiment(plan, plan.parent / "out", runs=2, keep_models=True)


def test_it_finds_that_context_helps_where_only_context_can(finished, plan):
    f1 = finished.summary.query("metric == 'f1' and label == '(macro)'")["median"]
    assert f1.tolist() == pytest.approx([1 / 3, 1])
    assert finished.record["counts"] == {"texts": 20, "unlabelled": 1, "resumed": 0}
    assert any("'none' predicts one class" in text for text in finished.record["warnings"])
    assert any(text.startswith("In 'none': The head") for text in finished.record["warnings"])
    assert finished.changes.query("category in ('FP', 'FN')")["changed"].sum() == 0
    assert pd.read_csv(plan.parent / "out" / "texts.csv")["text"].tolist() == [f"'{HOSTILE}"] * 10
    assert finished.mcnemar["p"].tolist() == pytest.approx([2 / 2**10])


def test_each_seed_trains_another_model(finished, plan):
    runs = [run for run in finished.record["runs"] if run["variant"] == "none"]
    first, second = (spacy.load(plan.parent / "out" / run["model"]) for run in runs)
    assert first("so true").cats != second("so true").cats


def test_a_killed_experiment_goes_on_from_its_finished_runs(finished, plan, scm, tmp_path):
    command = ("experiment", plan, "--runs", 2, "-o", tmp_path / "out")
    with running("-m", "scm_spacy", *command, stderr=subprocess.DEVNULL):
        wait_for(lambda: list(tmp_path.glob("out/runs/*.json")))
    assert not (tmp_path / "out" / "summary.csv").exists()
    said = scm(*command).stderr
    assert "of 4 runs were already done" in said
    assert "Loading weights" not in said
    for name in TABLES:
        ours, theirs = (folder / "out" / f"{name}.csv" for folder in (tmp_path, plan.parent))
        assert ours.read_bytes() == theirs.read_bytes()


def test_only_runs_whose_settings_and_files_are_the_same_are_used_again(
    finished, plan, tmp_path, save_data
):
    shutil.copytree(plan.parent, folder := tmp_path / "moved")

    def resumed():
        return scm_spacy.experiment(folder / "plan.toml", folder / "out", runs=2).record["counts"][
            "resumed"
        ]

    assert resumed() == 4
    with (folder / "plan.toml").open("a") as file:
        file.write("components.scm_detector.focal_gamma = 2\n")
    assert resumed() == 2
    shutil.copy(folder / "data" / "dev.spacy", folder / "data" / "train.spacy")
    assert resumed() == 0


def test_runs_of_a_newer_format_are_refused_and_damaged_ones_left_out(plan, write, tmp_path):
    write("runs/cut.json", '{"version": 1, "predi')
    write("runs/whole.json", '{"version": 1}')
    assert list(read_runs(tmp_path / "runs")) == ["whole"]
    write("runs/newer.json", '{"version": 2}')
    with pytest.raises(ScmError, match="newer scm_spacy"):
        scm_spacy.experiment(plan, tmp_path, runs=2)


def test_dask_trains_the_same_models(finished, plan, tmp_path):
    distributed = pytest.importorskip("distributed")
    # Each run starts a process, so only those of the last seed are left to do.
    shutil.copytree(plan.parent / "out", tmp_path / "out")
    for run in finished.record["runs"][2:]:
        (tmp_path / "out" / run["file"]).unlink()
        shutil.rmtree(tmp_path / "out" / run["model"])
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {"n_workers": 2, "threads_per_worker": 1, "processes": False}
    with distributed.LocalCluster(**workers, **place, local_directory=tmp_path) as cluster:
        options = {"runs": 2, "keep_models": True, "scheduler": cluster.scheduler_address}
        found = scm_spacy.experiment(plan, tmp_path / "out", **options)
    assert found.record["counts"]["resumed"] == 2
    pd.testing.assert_frame_equal(found.predictions, finished.predictions)
    model = found.record["runs"][2]["model"]
    ours, theirs = (spacy.load(folder / "out" / model) for folder in (tmp_path, plan.parent))
    assert ours("so true").cats == pytest.approx(theirs("so true").cats, abs=1e-4)


def test_the_page_shows_users_text_as_text(finished, plan, page):
    page.goto((plan.parent / "out" / "report.html").as_uri())
    assert page.eval_on_selector_all("img", "all => all.map(x => x.naturalWidth > 0)") == [True]
    assert HOSTILE in page.text_content("body")
    assert "<b>parent</b>" in page.inner_text("table")


def test_the_page_says_what_was_cut_in_each_split(tmp_path, save_data, tiny):
    def rows(count, long):
        return [("a " * 9 if i < long else "a", "b " * 9, binary(i % 2)) for i in range(count)]

    data = save_data(tmp_path / "data", train=rows(6, 3), dev=rows(4, 2), test=rows(2, 0))
    short = {"training.max_steps": 1, "training.eval_frequency": 1}
    short["components.scm_detector.model.max_length"] = 8
    plan = {"config": "detector-cpu", "data": data, "variants": {"short": tiny | short}}
    scm_spacy.experiment(plan, tmp_path / "out", runs=2)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    for count, split, long in ((6, "training", 3), (4, "dev", 2), (2, "test", 0)):
        assert f"Of {count} {split} texts, {count} had their context cut and {long} were" in page
    assert "get_pipe" not in page


def test_stock_textcat_and_one_label_of_many_can_be_compared(tmp_path, save_data, tiny):
    def rows(count, seed):
        return [
            (x, None, {"kind:lazy": float("lazy" in x), "kind:tea": float("tea" in x)})
            for x, _, _ in posts(count, seed)
        ]

    data = save_data(tmp_path / "multi", train=rows(64, 0), dev=rows(32, 1), test=rows(32, 2))
    plan = {
        "config": "detector-cpu",
        "data": data,
        "head": "kind:tea",
        "variants": {"a": tiny | {"training.max_steps": 60}},
    }
    found = scm_spacy.experiment(plan, tmp_path / "a", runs=2).scores
    assert found.query("label == 'kind:tea'")["f1"].tolist() == [1, 1]
    data = save_data(tmp_path / "one", train=posts(64), dev=posts(8, 1))
    steps = {"training.max_steps": 30, "training.eval_frequency": 30, "nlp.lang": "xx"}
    plan = {"config": "quick", "data": data, "variants": {"words": steps}}
    assert scm_spacy.experiment(plan, tmp_path / "b", runs=2, split="dev").scores["f1"].min() == 1


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({}, "have the same settings and data"),
        ({"vars.encodr": "x"}, "variant 'b': The config has no setting vars.encodr"),
        ({"focal_gamma": 2}, "focal_gamma is in no section"),
        ({"system": {"seed": 3}}, "Give --runs"),
        ({"config": "detektor"}, "is not a file, nor one of"),
        ({"config": "part.cfg"}, "has no 'components', 'corpora'"),
        ({"data": "nowhere"}, "does not hold train.spacy"),
        ({"data": "other"}, "differ in the texts or labels of test"),
        ({"components.scm_detector.focal_gama": 2}, "(?s)variant 'b'.*focal_gama"),
        ({"training.max_epochs": 3}, "does not evaluate when max_epochs runs out"),
        ({"corpora.train.path": "other/train.spacy"}, "must read corpora.train.path from"),
        ({"training.max_steps": "30"}, "max_steps is '30'. Give a whole number"),
        ({"training.eval_frequency": 0}, "eval_frequency is 0. Give a whole number of 1"),
        ({"training.max_steps": 20}, "the last 20 of 20 steps would be lost"),
    ],
)
def test_mistakes_in_the_plan_are_named_before_any_training(
    tmp_path, monkeypatch, save_data, tiny, variant, message
):
    monkeypatch.chdir(tmp_path)
    Path("part.cfg").write_text('[nlp]\nlang = "en"')
    for name, label in (("data", 1), ("other", 0)):
        save_data(tmp_path / name, train=posts(8), dev=posts(4), test=[("so", None, binary(label))])
    plan = {"config": "detector-cpu", "data": "data", **tiny, "variants": {"a": {}, "b": variant}}
    with pytest.raises(ScmError, match=message):
        scm_spacy.experiment(plan, "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "setting", ["initialize.components.scm_detector.terms", "components.scm_detector.model.name"]
)
def test_the_content_of_a_file_in_the_working_directory_counts(plan, write, monkeypatch, setting):
    monkeypatch.chdir(write("given", "one").parent)
    content = f'config = "detector-cpu"\ndata = "{plan.parent / "data"}"\n[variants.a]\n'
    [variant] = read_plan(write("plans/plan.toml", f'{content}{setting} = "given"')).variants
    before = variant_digest(variant, "test")
    write("given", "two")
    assert variant_digest(variant, "test") != before


def test_what_is_kept_names_no_folder_above_the_inputs(finished, plan, tmp_path_factory):
    files = [path for path in (plan.parent / "out").rglob("*") if path.is_file()]
    assert {"report.html", "run.json", "config.cfg"} <= {path.name for path in files}
    above = [str(tmp_path_factory.getbasetemp()), str(Path(tempfile.gettempdir(), "tmp"))]
    assert [path for path in files for x in above if x.encode() in path.read_bytes()] == []


def test_a_table_of_an_earlier_run_is_not_replaced_while_it_is_read(finished, plan):
    texts = plan.parent / "out" / "texts.csv"
    variants = {"a": {"initialize.components.scm_detector.terms": str(texts)}}
    given = {"config": "detector-cpu", "data": plan.parent / "data", "variants": variants}
    with pytest.raises(ScmError, match=r"texts\.csv is both an input and the output"):
        scm_spacy.experiment(given, texts.parent)


@pytest.mark.parametrize(
    "content",
    [
        "a = " + "[" * 100_000 + "]" * 100_000,
        "a = " + "{a=" * 100_000 + "1" + "}" * 100_000,
        "a" + ".a" * 100_000 + " = 1",
        "[a" + ' . "b"' * 100_000 + "]",
        '"' + "a." * 100_000 + 'a" = 1',
        "a = " + "[" * 60 + "]" * 60,
        'config = "deep.cfg"\ndata = "data"\n[variants.a]',
    ],
    ids=["lists", "tables", "key", "header", "quoted key", "past the limit", "config"],
)
def test_deep_nesting_is_refused(write, content):
    write("deep.cfg", "[vars]\na = " + "[" * 60 + "]" * 60)
    with pytest.raises(ScmError, match="nested over 50 levels"):
        read_plan(write("plan.toml", content))


def test_a_huge_plan_is_refused(write):
    with pytest.raises(ScmError, match="over 1 MiB"):
        read_plan(write("plan.toml", "# so true\n" * 200_000))
