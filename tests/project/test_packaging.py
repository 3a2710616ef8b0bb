import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import scm_spacy

ROOT = Path(__file__).parents[2]


def python(code, cwd, *flags):
    done = subprocess.run(
        [sys.executable, *flags, "-c", code], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("name", scm_spacy.__all__)
def test_public_names_load_and_are_documented(name):
    assert getattr(scm_spacy, name).__doc__


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import scm_spacy", ["numpy", "spacy", "torch"]),
        (
            "import scm_spacy; scm_spacy.score_to_file('p.jsonl', 'o.parquet')",
            ["pandas", "spacy", "torch"],
        ),
        (
            "import scm_spacy; scm_spacy.coterms('p.jsonl', 'nurse')",
            ["matplotlib", "spacy", "torch"],
        ),
        ("import spacy; spacy.blank('en')", ["numba", "pandas", "pyarrow"]),
    ],
)
def test_imports_stay_light(write, tmp_path, code, absent):
    write("p.jsonl", '{"id": "1", "text": "kind nurse"}\n')
    assert (
        python(f"{code}; import sys; print(set({absent}) & set(sys.modules))", tmp_path) == "set()"
    )


def test_the_wheel_holds_every_file_and_finds_its_lexicon(tmp_path):
    source = tmp_path / "source"
    for name in ("scm_spacy", "lexicons", "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        path.relative_to(source).as_posix().removeprefix("scm_spacy/")
        for path in source.glob("*/**/*")
        if path.is_file() and path.suffix != ".md"
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation"],
        cwd=source,
        capture_output=True,
        check=True,
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert expected <= {name.removeprefix("scm_spacy/") for name in wheel.namelist()}
        wheel.extractall(tmp_path / "site")
    code = "import scm_spacy as s; print(s.__file__, len(s.load_lexicon()) > 5000)"
    # Once installed, and once where the source folder hides the installed package.
    for folder in (tmp_path / "site", source):
        assert python(code, folder) == f"{folder / 'scm_spacy' / '__init__.py'} True"
