"""The folder, the page and the command of a study with ratings."""

import json

import pandas as pd
import pytest
from rated_corpus import POSTS, corrected_study, filled

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.cli.study_printing import show_correction

MARKUP = "<img src=x onerror=f()>"


def test_the_corrected_scores_lead_the_page_and_text_stays_text(tmp_path, page):
    posts = POSTS.assign(
        text=POSTS["text"] + " <br>&lt;b&gt;@someone&lt;/b&gt;", party="=" + POSTS["party"]
    )
    sheet = filled(posts, by="party").replace({"target": {"nurse": MARKUP}})
    other = sheet.assign(tone=sheet["tone"].round())
    targets = {MARKUP: "nurse", "clerk": "clerk"}
    study = corrected_study(
        [sheet, other], posts, targets, by="party", adjust="year", examples=1, output=tmp_path
    )
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("h2").first.get_attribute("id") == "corrected"
    assert page.locator("img[src=x], td.quote b").count() == 0
    text = page.inner_text("body")
    for shown in (MARKUP, "<b>@user</b>", "halve", "Angelopoulos", "Krippendorff's alpha was"):
        assert shown in text
    assert "within each target and party" in text and "@someone" not in text
    assert f"{study.overall_corrected['score'][0]:.3f}" in text
    assert '"\'=large"' in (tmp_path / "corrected.csv").read_text()
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert json.loads((tmp_path / "run.json").read_text()) == study.record
    for plot, name in (
        (scm_spacy.plot_corrected, "corrected"),
        (scm_spacy.plot_rating_agreement, "rated_passages"),
    ):
        assert len(plot(pd.read_csv(tmp_path / f"{name}.csv")).axes) == 1
        with pytest.raises(ScmError, match="no column"):
            plot(study.scores)


def test_without_examples_the_folder_quotes_nothing_and_the_page_has_no_ids(tmp_path):
    posts = POSTS.assign(text=POSTS["text"] + " of Zanzibar")
    worst = corrected_study(filled(posts), posts, output=tmp_path).rating_disagreements.iloc[0]
    assert not [x.name for x in tmp_path.iterdir() if b"Zanzibar" in x.read_bytes()]
    page = (tmp_path / "report.html").read_text()
    assert f'<td class="n">{worst["row"]:,}<' in page and "--examples 3" in page
    assert worst["id"] not in page
    assert worst["id"] in (tmp_path / "rating_disagreements.csv").read_text()


def test_a_measure_on_another_scale_does_not_squeeze_the_figure():
    table = corrected_study(filled()).corrected
    assert scm_spacy.plot_corrected(table).axes[0].get_xlim()[1] > table["uncorrected"].max()
    assert scm_spacy.plot_corrected(table.assign(uncorrected=800.0)).axes[0].get_xlim()[1] < 1


@pytest.mark.parametrize("targets", [None, "nurse"])
def test_too_few_ratings_still_give_a_report_and_a_later_study_clears_it(tmp_path, targets):
    sheet = filled(targets=targets, by="party")[:3]
    corrected_study(sheet, targets=targets, by="party", output=tmp_path)
    assert "a corrected score needs 10" in (tmp_path / "report.html").read_text()
    corrected_study(None, targets=targets, by="party", output=tmp_path)
    assert not [*tmp_path.glob("*corrected*"), *tmp_path.glob("rat*")]


def test_a_printed_agreement_says_that_it_is_pooled(capsys):
    show_correction(corrected_study(filled()), cut=True)
    assert "Agreement with the raters, all targets together:" in capsys.readouterr().out


def test_the_commands(scm, tmp_path):
    POSTS.to_csv(tmp_path / "posts.csv", index=False)
    given = "posts.csv", "--target", "nurse", "--by", "party"
    done = scm("sample", *given, "--size", 40, "--rate", "tone", "-o", "sheet.csv")
    assert "nurse: drew 80 of" in done.stderr
    sheet = pd.read_csv(tmp_path / "sheet.csv", dtype=str)
    sheet["tone"] = POSTS.set_index("id").loc[sheet["id"], "truth"].to_numpy()
    (tmp_path / "study").mkdir()
    for name in ("rated.csv", "study/corrected.csv"):
        sheet.to_csv(tmp_path / name, index=False)
    given += "--mean", "tone", "--ratings"
    scm("coterms", *given, "study/corrected.csv", "-o", "study", status=1)
    assert scm("coterms", *given, "rated.csv").stdout.startswith("Corrected by the ratings:")
    rows = json.loads(scm("coterms", *given, "rated.csv", "--json").stdout)
    assert [row["rated"] for row in rows] == [40, 40]
