"""Drawing a sample, and the sheet that raters get."""

import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from dask_clusters import dask_cluster
from rated_corpus import POSTS, TARGETS, corrected_study, filled, of, rated_corpus
from scipy import stats

from scm_spacy import ScmError, ScmWarning, sample_posts
from scm_spacy.corpus import workspace

ROOT = Path(__file__).parents[3]


def pairs(sheet):
    return set(zip(sheet["id"], sheet["target"], strict=True))


def test_each_target_in_each_cell_gets_the_size_or_all_it_has():
    sheet = sample_posts(POSTS, TARGETS, size=200, by="party")
    rated = ["warmth", "competence", "trust", "sociability"]
    assert list(sheet) == ["id", "target", "text", *rated, "key", "sampled_by"]
    assert sheet[rated].isna().all(axis=None)
    drawn = sheet.merge(POSTS, on=["id", "text"])
    for target in TARGETS:
        expected = of(target)["party"].value_counts().clip(upper=200)
        assert dict(drawn[drawn["target"] == target]["party"].value_counts()) == dict(expected)
        assert drawn[drawn["target"] == target]["text"].str.contains(target).all()
    assert sheet["target"].head(20).nunique() == 2


def test_the_seed_decides_and_the_order_of_the_posts_does_not():
    first = sample_posts(POSTS, TARGETS, size=30, seed=1)
    assert pairs(sample_posts(POSTS[::-1], TARGETS, size=30, seed=1)) == pairs(first)
    assert pairs(sample_posts(POSTS, TARGETS, size=60, seed=1)) > pairs(first)
    assert len(pairs(sample_posts(POSTS, TARGETS, size=30, seed=2)) & pairs(first)) < 10


@pytest.mark.parametrize("ids", [None, "1.23457E+18"])
@pytest.mark.filterwarnings("ignore:.*ids that were rounded")
def test_equal_posts_with_no_ids_of_their_own_have_equal_chances(ids):
    posts = pd.DataFrame({"text": ["kind nurse"] * 40, "author": "a", "id": ids})
    keys = pd.concat(sample_posts(posts, "nurse", size=10, seed=n)["key"] for n in range(30))
    assert keys.nunique() == 40
    assert stats.chisquare(keys.value_counts()).pvalue > 0.01


def test_filters_repeats_and_exclusions_are_the_studys():
    texts = ["a nurse", "RT @a: a nurse", "nurse a grudge", "no one", "a nurse"]
    posts = pd.DataFrame({"id": ["1", "2", "3", "4", "1"], "text": texts})
    sheet = sample_posts(posts, "nurse", drop_retweets=True, exclude="nurse a grudge")
    assert list(sheet["id"]) == ["1"]
    assert sheet.attrs["record"]["sample"] == {"nurse": {"drawn": 1, "passages": 1}}


def test_a_workbook_holds_only_text_and_comes_with_its_rubric(tmp_path):
    texts = ["=1+1 nurse", "@a nurse \x01 é 看護師", "nurse\nagain"]
    posts = pd.DataFrame({"id": ["1234567890123456789", "007", "1-2"], "text": texts})
    rate = ["trust", "stereotype", "<b>|x"]
    sample_posts(posts, "nurse", rate=rate, output=tmp_path / "s.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "s.xlsx").active.iter_rows(min_row=2))
    assert {row[0].value for row in rows} == set(posts["id"])
    assert {cell.data_type for row in rows for cell in row if cell.value is not None} == {"s"}
    rubric = (tmp_path / "s.xlsx.rubric.html").read_text("utf-8")
    assert "Rubric for portrayal" in rubric and "stereotype rubric" in rubric
    assert "<td>&lt;b&gt;|x</td>" in rubric
    sample_posts(posts, "nurse", output=tmp_path / "s.csv")
    written = (tmp_path / "s.csv").read_text("utf-8")
    assert written.startswith("\ufeffid,") and '"\'=1+1 nurse"' in written


@pytest.mark.parametrize("kind", ["portrayal", "stereotype"])
def test_the_package_has_the_manuals_rubric(kind):
    """After a change to one, copy it over the other."""
    folders = ROOT / "docs" / "methods", ROOT / "scm_spacy" / "ratings" / "sheets" / "rubrics"
    assert len({(folder / f"{kind}-rubric.md").read_text("utf-8") for folder in folders}) == 1


def test_a_sheet_that_was_changed_is_never_replaced(tmp_path):
    path = tmp_path / "sheet.csv"
    sample_posts(POSTS, TARGETS, output=path)
    sample_posts(POSTS, TARGETS, seed=1, output=path)
    path.write_bytes(path.read_bytes().replace(b",,", b",2,", 1))
    with pytest.raises(ScmError, match="may hold ratings"):
        sample_posts(POSTS, TARGETS, output=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "--size is 0"),
        ({"seed": 0.5}, "--seed is 0.5"),
        ({"rate": "Text"}, "--rate 'Text'"),
        ({"rate": "tone", "keep": "tone"}, "--keep 'tone'"),
        ({"output": "sheet.parquet"}, "ends in .xlsx or .csv"),
        ({"targets": "pilot"}, "nothing to draw"),
        ({"targets": None}, "no targets"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ScmError, match=message):
        sample_posts(POSTS, **{"targets": TARGETS} | options)


def test_too_small_a_sample_is_warned_of():
    with pytest.warns(ScmWarning, match="needs 10 ratings"):
        sample_posts(POSTS, TARGETS, size=5)


def test_a_cluster_and_a_resumed_run_give_the_same(tmp_path, monkeypatch):
    posts, files = rated_corpus(authors=300), [tmp_path / f"{n}.csv" for n in range(3)]
    for rows, file in zip(np.array_split(posts.index, 3), files, strict=True):
        posts.loc[rows].to_csv(file, index=False)
    sheet = filled(posts, size=40, by="party")
    expected = corrected_study(sheet, posts, by="year").corrected

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("scm_spacy.api.study.write_folder", interrupt)
        patch.setattr(workspace.Workspace, "publish", interrupt)
        with pytest.raises(KeyboardInterrupt):
            corrected_study(sheet, files, by="year", output=tmp_path / "study")
        with pytest.raises(KeyboardInterrupt):
            sample_posts(files, TARGETS, size=40, by="party", output=tmp_path / "s.csv")
    studies = [corrected_study(sheet, files, by="year", output=tmp_path / "study")]
    sheets = [sample_posts(files, TARGETS, size=40, by="party", output=tmp_path / "s.csv")]
    assert (
        studies[0].record["shards"]["resumed"]
        == sheets[0].attrs["record"]["shards"]["resumed"]
        == 3
    )
    with dask_cluster(tmp_path) as cluster:
        cluster.with_two_workers()
        studies.append(corrected_study(sheet, files, by="year", scheduler=cluster.address))
        sheets.append(sample_posts(files, TARGETS, size=40, by="party", scheduler=cluster.address))
    for study, drawn in zip(studies, sheets, strict=True):
        pd.testing.assert_frame_equal(study.corrected, expected)
        assert list(drawn["key"]) == list(sheet["key"])


def test_what_a_study_keeps_for_its_ratings_does_not_grow_with_the_corpus():
    def kept(size):
        posts = rated_corpus(size)
        return len(pickle.dumps(corrected_study(filled(posts), posts)._rated))

    assert kept(60_000) < 1.2 * kept(20_000)
