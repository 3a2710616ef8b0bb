"""Run the examples on a page of the docs as a reader would.

    python tests/support/doc_examples.py PAGE [FOLDER]

Every `sh` and `python` block is run, in order, in a folder that holds a copy of `examples/`. The
Python blocks of a page share their variables, as the cells of a notebook do. A `text` block
directly after an example shows a part of what it prints, in which `...` stands for anything.

A comment on the line before a block changes what is done with it:

    <!-- not run: REASON -->   It needs files or models that we cannot ship.
    <!-- file: NAME -->        It is the content of a file, which later examples read.
"""

import contextlib
import doctest
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
#: A newcomer follows these before installing any extra.
FIRST_PAGES = [ROOT / "README.md", ROOT / "docs" / "tutorial.md"]
_BLOCK = re.compile(
    r"(?:^<!-- (?:not run: (?P<not_run>[^\n]+)|file: (?P<file>\S+)) -->\n+)?"
    r"^```(?P<language>[^\n]*)\n(?P<code>.*?)^```$"
    r"(?:\n+```text\n(?P<shown>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    shown: str
    not_run: str
    file: str


def blocks(page):
    return [Block(**found.groupdict("")) for found in _BLOCK.finditer(page.read_text("utf-8"))]


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def run(language, code, programs, folder, status=0):
    """Run some code in a new process of the environment whose `bin` is `programs`."""
    command = [programs / "python", "-c", code] if language == "python" else ["bash", "-ec", code]
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, f"{code}\n{done.stdout}\n{done.stderr}"
    return done


def run_page(page, programs, folder):
    """Run a whole page in a new process of the environment whose `bin` is `programs`."""
    run("sh", f"python -P '{__file__}' '{page}' .", programs, folder)


def _output(block, variables):
    if block.language == "sh":
        done = run("sh", block.code, Path(sys.executable).parent, Path.cwd())
        return done.stdout + done.stderr
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(block.code, variables)
    return printed.getvalue()


def _follow(page, folder):
    shutil.copytree(ROOT / "examples", folder / "examples", dirs_exist_ok=True)
    os.environ["SCM_SPACY_HOME"] = str(folder / ".home")
    os.chdir(folder)
    variables = {"__name__": "example"}
    loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for block in blocks(page):
        if block.file:
            Path(block.file).write_text(block.code, "utf-8")
        elif block.language in ("sh", "python") and not block.not_run:
            print(f">>> {block.code}", flush=True)
            output = _output(block, variables)
            print(output, flush=True)
            shown = f"...{block.shown.strip()}..."
            if not doctest.OutputChecker().check_output(shown, output, loosely):
                sys.exit(f"{page.name} shows other output:\n{block.shown}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        page, folder, *_ = (Path(name).resolve() for name in [*sys.argv[1:], scratch])
        _follow(page, folder)
