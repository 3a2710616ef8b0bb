"""The manual's examples and links. `scripts/docs` checks that its site builds."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import srsly
from doc_examples import FIRST_PAGES, PAGES, ROOT, blocks, prose, run_page
from group_vectors import needs_wordnet
from interface import commands

import scm_spacy

FLAGS = {
    name: {"--help", *(flag for one in command.params for flag in (*one.opts, *one.secondary_opts))}
    for name, command in commands()
}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    if page.name == "commands.md":  # The site gives it a heading for each command.
        headings += FLAGS
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@needs_wordnet
@each([page for page in PAGES if page not in FIRST_PAGES])  # test_wheel.py runs those.
def test_the_examples_print_what_the_page_shows(page, tmp_path):
    run_page(page, Path(sys.executable).parent, tmp_path)


@each(PAGES)
def test_commands_have_the_options_shown(page):
    scripts = [block.code.replace("\\\n", "") for block in blocks(page) if block.language == "sh"]
    lines = [line for script in scripts for line in script.splitlines()]
    for line in lines + re.findall(r"`([^`]+)`", prose(page)):
        if line.startswith("scm "):
            words = shlex.split(line.replace("[", "").replace("]", ""), comments=True)
            name = next(x for x in (" ".join(words[:n]) for n in (3, 2, 1)) if x in FLAGS)
            assert name != "scm" or words[1].startswith("-"), line
            assert {word for word in words if re.match("--?[a-z]", word)} <= FLAGS[name], line


@each(PAGES)
def test_python_that_is_not_run_names_public_functions(page):
    for block in blocks(page):
        if block.language == "python" and block.not_run:
            compile(block.code, page.name, "exec")
            assert set(re.findall(r"\bscm_spacy\.(\w+)\(", block.code)) <= set(scm_spacy.__all__)


@each([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_citation_is_of_this_version():
    assert srsly.read_yaml(ROOT / "CITATION.cff")["version"] == scm_spacy.__version__
