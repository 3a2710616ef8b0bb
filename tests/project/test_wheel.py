"""Use the package as a newcomer does: from a wheel built from the sdist, with no extras."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from doc_examples import FIRST_PAGES, ROOT, run, run_page

from scm_spacy.pretrained.portrayal import PortrayalModel


def python(*arguments, program=sys.executable):
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A clean copy, since the file list left by an earlier build could hide an omission."""
    source = tmp_path_factory.mktemp("source")
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "scm_spacy", source / "scm_spacy", ignore=caches)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    return source


@pytest.fixture(scope="module")
def wheel(source):
    python("-m", "build", "--no-isolation", source)  # The sdist, and from that the wheel.
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def programs(wheel):
    """The environment is kept between runs, so that only the first downloads packages."""
    programs = ROOT / ".venv-wheel" / "bin"
    if not (programs / "pip").exists():
        python("-m", "venv", programs.parent)
    python("-m", "pip", "uninstall", "--yes", "scm_spacy", program=programs / "python")
    python("-m", "pip", "install", wheel, program=programs / "python")
    return programs


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCM_SPACY_HOME", str(tmp_path / "home"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def test_the_wheel_holds_every_file(source, wheel):
    expected = {
        path.relative_to(source).as_posix()
        for path in (source / "scm_spacy").rglob("*")
        if path.is_file() and path.suffix not in (".md", ".pyc")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert expected <= set(archive.namelist())


def test_the_base_install_has_no_torch(programs, folder):
    code = "import scm_spacy, importlib.util as u; print(scm_spacy.__file__, u.find_spec('torch'))"
    path, torch = run("python", code, programs, folder).stdout.rsplit(maxsplit=1)
    assert path.startswith(str(programs.parent))
    assert torch == "None"


def test_only_the_first_run_compiles_and_it_says_so(programs, folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "cache"))
    runs = [run("sh", "scm lookup kind", programs, folder).stderr for _ in range(2)]
    assert [printed.count("Compiling") for printed in runs] == [1, 0]


def test_the_readme_and_the_tutorial_print_what_they_show(programs, folder):
    for page in FIRST_PAGES:
        run_page(page, programs, folder)
    assert "What do other measures show?" in (folder / "compared" / "report.html").read_text(
        "utf-8"
    )


def test_the_components_need_no_import(programs, folder):
    code = """import spacy
nlp = spacy.blank("en")
nlp.add_pipe("scm_lexicon")
nlp.add_pipe("scm_projector")
doc = nlp("They were ruthless.")
print(*doc._.scm_matches, doc._.scm_polar["quadrant"])"""
    assert run("python", code, programs, folder).stdout == "ruthless cold-competent\n"


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("scm score examples/invented_posts.csv -o scores.parquet", "scores.parquet"),
        ("scm ratings aggregate examples/invented_ratings.csv -o rated", "rated/lexicon.csv"),
    ],
    ids=["score", "ratings"],
)
def test_other_commands_need_no_extra(programs, folder, command, written):
    run("sh", command, programs, folder)
    assert (folder / written).exists()


@pytest.mark.parametrize("has_encoder", [False, True], ids=["no encoder", "encoder"])
def test_the_demo_runs(programs, folder, monkeypatch, has_encoder):
    if has_encoder:
        PortrayalModel().adapter.encoder.files()
    else:
        monkeypatch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        monkeypatch.delenv("SCM_ENCODER", raising=False)
    command = (ROOT / "scripts" / "demo").read_text("utf-8").splitlines()[-1]
    printed = run("sh", command, programs, folder).stdout
    assert "Corrected by the ratings" in printed
    assert ("There is more" not in printed) == ("attacked the refugees" in printed) == has_encoder
    assert (folder / "demo-output" / "portrayal_plane.svg").exists() == has_encoder
    assert (folder / "demo-output" / "corrected" / "report.html").exists()


TRAIN = """scm data convert examples/invented_labels.csv -o data
spacy train "$(scm configs {})" --paths.train data/train.spacy --paths.dev data/dev.spacy"""


def test_the_quick_detector_needs_no_extra(programs, folder):
    detect = "scm detect examples/invented_posts.csv --model model/model-best -o flagged.csv"
    run("sh", f"{TRAIN.format('quick')} -o model\n{detect}", programs, folder)
    assert (folder / "flagged.csv").exists()


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (TRAIN.format("detector"), "transformers"),
        (TRAIN.format("textcat"), "transformers"),
        ("scm polar words kind --embeddings sentence-transformers/any", "transformers"),
        ("scm score examples/invented_posts.csv -o out.csv --scheduler cluster.json", "dask"),
    ],
    ids=["detector", "textcat", "encoder", "cluster"],
)
def test_a_missing_extra_is_named(programs, folder, command, extra):
    done = run("sh", command, programs, folder, status=1)
    assert f"scm_spacy[{extra}]" in done.stdout + done.stderr
