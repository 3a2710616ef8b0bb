"""Install, info and compare, in Python and as commands."""

import json
from pathlib import Path

import pytest
from lexicon_files import CLUTTER, WCST_HEADER, WCST_PHRASES, WCST_WORDS, rows_of, zipped

from scm_spacy import ScmError, compare_lexicons, install_lexicon, lexicon_info, load_lexicon
from scm_spacy.lexicon.model import Lexicon


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SCM_SPACY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def pair(write):
    return (
        write("a.csv", "term,warmth,status\na,-1,0\nb,0,0\nc,0.5,0\nd,1,0\nours,1,0\n"),
        write("b.csv", "term,warmth\nA,-3\nb,1.5\nc,0\nd,3\nx,1\ny,1\n"),
    )


def test_an_installed_copy_outlives_its_file(write):
    path = write("my words.csv", "term,warmth,competence\nnull,9,\nsly,3,7\n")
    installed = install_lexicon(path, scale="1:9")
    path.unlink()
    loaded = load_lexicon("my-words")
    assert rows_of(loaded) == {"null": [1, None], "sly": [-0.5, 0.5]}
    assert loaded.describe() == installed.describe()


def test_only_force_replaces_another_lexicon(pair):
    install_lexicon(pair[0], name="mine")
    install_lexicon(pair[0], name="mine")
    with pytest.raises(ScmError, match="--force"):
        install_lexicon(pair[1], name="mine")
    assert len(load_lexicon("mine")) == 5
    install_lexicon(pair[1], name="mine", force=True)
    assert len(load_lexicon("mine")) == 6


@pytest.mark.parametrize("name", ["open-v1", "open-v1-rated", "../outside", "two words"])
def test_names_that_are_refused(lexicon, home, name):
    with pytest.raises(ScmError, match="cannot be named"):
        install_lexicon(lexicon, name=name)
    assert not home.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:30], "damaged"),
        (lambda text: text.replace("0.67", '"high"'), "damaged"),
        (lambda _: "[" * 100_000, "damaged"),
        (lambda _: '{"version": 3}', r"mine\.json: .* newer scm_spacy"),
    ],
)
def test_an_unreadable_copy(lexicon, home, change, message):
    install_lexicon(lexicon, name="mine")
    path = home / "lexicons" / "mine.json"
    path.write_text(change(path.read_text()))
    with pytest.raises(ScmError, match=message):
        load_lexicon("mine")


def test_info(lexicon):
    (row,) = lexicon_info(lexicon).drop(columns="hash").to_dict("records")
    assert row == {
        **{"lexicon": "warmth", "dimension": "warmth", "scale": "-1 to 1", "citation": ""},
        **{"terms": 6, "rated": 6, "predicted": 0},
        **{"phrases": 1, "threshold": 0.5, "high": 2, "low": 3},
        **{"very_low": 1, "moderately_low": 2, "slightly_low": 0, "neutral": 1},
        **{"slightly_high": 0, "moderately_high": 1, "very_high": 1},
    }


def test_compare(pair):
    (row,) = compare_lexicons(*pair, top=1).to_dict("records")
    assert row == {
        **{"dimension": "warmth", "first_terms": 5, "second_terms": 6, "overlap": 4},
        "pearson": pytest.approx(1.9375 / 2.1875),
        "spearman": pytest.approx(0.8),
        "same_pole": 0.5,
        "disagreements": [{"term": "b", "first": 0, "second": 0.5}],
    }


def test_compare_with_nothing_in_common(write, pair, lexicon):
    apart = compare_lexicons(pair[0], lexicon).iloc[0]
    assert apart["overlap"] == 0
    assert apart[["pearson", "spearman", "same_pole"]].isna().all()
    with pytest.raises(ScmError, match="share no dimension"):
        compare_lexicons(lexicon, write("c.csv", "term,status\nkind,-1\n"))


def test_install_and_info_commands(scm, write):
    files = CLUTTER | {"NRC-WCST-Lexicon-v1.0.txt": WCST_HEADER + WCST_WORDS + WCST_PHRASES}
    done = scm("lexicon", "install", write("wcst.zip", zipped(files, "WCST")))
    assert "--lexicon nrc-wcst" in done.stdout
    assert "read on the scale -1 to 1" in done.stderr
    rows = json.loads(scm("lexicon", "info", "nrc-wcst", "--json").stdout)
    assert [(row["dimension"], row["terms"], row["high"], row["low"]) for row in rows] == [
        ("warmth", 3, 1, 1),
        ("competence", 3, 0, 1),
        ("trust", 3, 1, 0),
        ("sociability", 3, 1, 1),
    ]
    default = scm("lexicon", "info")
    assert "model-labelled" in default.stdout
    assert (
        "Installed: open-v1, open-v1-rated, open-es, open-fr, open-it, nrc-wcst" in default.stderr
    )


def test_compare_command(scm, pair):
    (row,) = json.loads(scm("lexicon", "compare", *pair, "--json").stdout)
    assert (row["overlap"], row["spearman"]) == (4, pytest.approx(0.8))
    assert [entry["term"] for entry in row["disagreements"]] == ["b", "c"]
    shown = scm("lexicon", "compare", *pair).stdout
    assert "0.886" in shown
    assert "Largest disagreements on warmth" in shown


def test_a_missing_path_on_the_command_line(scm):
    done = scm("lexicon", "info", "absent.txt", status=1)
    assert "saifmohammad.com/WebPages/warmth.html" in done.stderr
    assert not done.stdout


def test_a_copy_names_no_folder_above_its_input(write, home, tmp_path):
    table = b"term,warmth\nsly,-1\n"
    paths = [write("ann/own.csv", table), write("ann/all/inner/own.csv", table).parents[1]]
    installed = install_lexicon(paths, name="mine")
    assert [Path(source.file).parts for source in installed.sources] == [
        ("own.csv",),
        ("all", "inner", "own.csv"),
    ]
    assert tmp_path.name not in (home / "lexicons/mine.json").read_text()


@pytest.mark.parametrize("file", ["/home/ann/own.csv", "C:\\Users\\ann\\own.csv"])
def test_an_older_copy_does_not_pass_its_folders_on(lexicon, file):
    data = load_lexicon(lexicon).to_data()
    data["sources"][0]["file"] = file
    assert Lexicon.from_data(data).to_data()["sources"][0]["file"] == "own.csv"


def test_a_plot_does_not_replace_the_lexicon(scm, write):
    path = write("own.svg", "term,warmth,competence\nsly,-1,1\n")
    done = scm("lookup", "sly", "--lexicon", path, "-o", "own", status=1)
    assert "both an input and the output" in done.stderr
    assert path.read_text().startswith("term")


def test_a_language_is_refused_where_it_would_change_nothing():
    with pytest.raises(ScmError, match="open-v1 is in the language en"):
        load_lexicon("open-v1", language="French")
