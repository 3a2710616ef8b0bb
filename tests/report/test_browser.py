import csv
import shutil
from xml.etree import ElementTree

import pytest
from study_corpus import LEXICON, corpus

import scm_spacy

MARKUP = "<img src=x onerror=f()>"
FORMULA = "=1+1 $a^$ {{7*7}}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    posts = corpus()
    posts["text"] += " <br>&lt;script&gt;document.title='run'&lt;/script&gt; @someone"
    posts["country"] = posts["country"].replace("CA", "</td><b>CA")
    folder = tmp_path_factory.mktemp("study")
    targets = {MARKUP: "nurse", FORMULA: "doctor", "看護師": "clerk"}
    scm_spacy.study(
        posts,
        targets,
        by=["country", "year"],
        lexicon=LEXICON,
        examples=1,
        robustness=True,
        output=folder,
    )
    return folder


def test_the_report_opens_offline_and_text_stays_text(folder, tmp_path, page):
    alone = shutil.copy(folder / "report.html", tmp_path / "alone.html")
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(alone.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert messages == []
    assert page.title() == "Word use around 3 targets"
    assert page.locator("script, td b").count() == 0
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 6
    assert min(widths) > 300
    page.get_by_text(MARKUP, exact=True).and_(page.locator("summary")).first.click()
    text = page.inner_text("body")
    for shown in (
        MARKUP,
        FORMULA,
        "</td><b>CA",
        "</script> @user",
        "Records read",
        "Cautions",
        "Benjamini",
    ):
        assert shown in text
    assert "@someone" not in text
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_names_are_text_in_figures_and_spreadsheets(folder):
    assert {MARKUP, FORMULA, "看護師"} <= set(
        ElementTree.parse(folder / "plane.svg").getroot().itertext()
    )
    for name in ("scores", "contrasts", "changes", "words", "examples", "robustness"):
        with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert f"'{FORMULA}" in cells
        assert FORMULA not in cells
