"""A user's own table: its columns, its cells and its scale."""

import pandas as pd
import pytest
from lexicon_files import rows_of

from scm_spacy import ScmError, ScmWarning, load_lexicon

ROWS = {"kind": [1, 0.25], "naïve": [-0.5, None]}


@pytest.mark.parametrize(
    "content",
    [
        "term,warmth,competence\nkind,1,0.25\nnaïve,-0.5,\n",
        "\ufeffWord;Warmth;Competence\r\nKind;1;0,25\r\nnai\u0308ve;−0,5;NA\r\n",
        "Our ratings\n\ncompetence\twarmth\tadjective\n.25\t+1\t kind \nn/a\t-5e-1\tnaïve\n",
        "id,stimulus,Warmth score,mean_dominance,note\n1,kind,1,0.25,ok\n2,naïve,-0.5,,\n",
        "term,warmth（W）,competence（C）\nkind,1,0.25\nnaïve,-0.5,\n",
        "term,WarmthMean,WarmthSD,competence,raters\nkind,1,1.2,0.25,3\nnaïve,-0.5,0.4,,2\n",
        "term\twarmth\tcompetence\nkind\t1\t0.25\nnaïve\t-0.5\t\n".encode("utf-16"),
    ],
)
def test_one_table_in_many_forms(write, content):
    loaded = load_lexicon(write("own.csv", content))
    assert loaded.dimensions == ("warmth", "competence")
    assert rows_of(loaded) == ROWS


def test_frames_workbooks_and_parquet(tmp_path):
    frame = pd.DataFrame.from_dict(ROWS, orient="index", columns=["warmth", "competence"])
    flat = frame.rename_axis("term").reset_index()
    flat.to_excel(tmp_path / "own.xlsx", index=False)
    flat.to_parquet(tmp_path / "own.parquet")
    for given in (frame, flat, tmp_path / "own.xlsx", tmp_path / "own.parquet"):
        assert rows_of(load_lexicon(given)) == ROWS


def test_any_dimensions_follow_the_usual_ones(write):
    loaded = load_lexicon(write("own.csv", "term,Social Status,warmth\nking,1,-0.5\n"))
    assert loaded.to_frame().to_dict("index") == {"king": {"warmth": -0.5, "social_status": 1}}
    assert loaded.dimensions == ("warmth", "social_status")


@pytest.mark.parametrize(
    ("values", "scale", "read_as", "expected"),
    [
        ((-1, 0.5), None, "-1 to 1", (-1, 0.5)),
        ((-0.3, 1.5), None, "-3 to 3", (-0.1, 0.5)),
        ((-3, 3), None, "-3 to 3", (-1, 1)),
        ((-0.3, 0.6), 3, "-3 to 3", (-0.1, 0.2)),
        ((1, 7), "1:9", "1 to 9", (-1, 0.5)),
        ((1, 4), "1-5", "1 to 5", (-1, 0.5)),
        ((0.25, 1), (0, 1), "0 to 1", (-0.5, 1)),
        ((-4, 2), "−4 to 4", "-4 to 4", (-1, 0.5)),
    ],
)
def test_scales(write, values, scale, read_as, expected):
    loaded = load_lexicon(
        write("own.csv", "term,warmth\na,{}\nb,{}\n".format(*values)), scale=scale
    )
    assert loaded.column("warmth") == pytest.approx(expected)
    assert loaded.sources[0].scale == read_as


@pytest.mark.parametrize(
    ("content", "scale", "message"),
    [
        ("term,warmth\na,0.1\nb,0.9\n", None, "does not show their scale.*--scale"),
        ("term,warmth\na,-1\nb,4\n", None, r"4 \(warmth, line 3\).*--scale"),
        ("term,warmth\na,1\nb,99\n", "1:9", r"99 \(warmth, line 3\) is outside 1 to 9"),
        ("term,warmth\na,-1\n", "9:1", "--scale is '9:1'"),
        ("term,warmth\na,-1\nb,high\n", None, r"own\.csv, line 3: 'high' under 'warmth'"),
        ("term,warmth\na,-1\nb,inf\n", None, "line 3: 'inf'"),
        ("term,warmth\na,-1\n,1\n", None, "line 3: the term is empty"),
        ("term,warmth\na,-1\nb,1,1\nc,1\n", None, "line 3: the row has 3 cells"),
        ("kind,1\nrude,-1\n", None, "line 1: the file has no header"),
        ("term,warmth,Warmth\na,-1,1\n", None, "two columns for warmth"),
        ("term,warmth,warmth_high\na,-1,1\n", None, "name of an output column"),
        ("term,warmth\n", None, "has no ratings"),
        ("", None, "has no ratings"),
    ],
)
def test_faults_are_named(write, content, scale, message):
    with pytest.raises(ScmError, match=message):
        load_lexicon(write("own.csv", content), scale=scale)


def test_columns_on_two_scales_are_doubted(write):
    rows = "".join(f"w{i},{i / 4 - 2.5},{i / 12 - 0.8}\n" for i in range(20))
    path = write("own.csv", "term,warmth,competence\n" + rows)
    with pytest.warns(ScmWarning, match="-3 to 3, but the values of 'competence'"):
        doubted = load_lexicon(path)
    assert load_lexicon(path, scale=3).hash == doubted.hash


@pytest.mark.parametrize("last", ["Total,1.25", "Mean,0.42"])
def test_a_row_of_totals_is_no_term_and_sets_no_scale(write, last):
    with pytest.warns(ScmWarning, match="line 5: .* sums up the rows"):
        loaded = load_lexicon(write("own.csv", f"term,warmth\na,1\nb,0.75\nc,-0.5\n{last}\n"))
    assert rows_of(loaded) == {"a": [1], "b": [0.75], "c": [-0.5]}


def test_mean_is_also_a_word(write):
    assert rows_of(load_lexicon(write("a.csv", "term,warmth\na,1\nb,0\nmean,-1\n")))["mean"] == [-1]


def test_competence_wins_over_dominance(write):
    with pytest.warns(ScmWarning, match="Dominance is not read"):
        loaded = load_lexicon(write("own.csv", "term,dominance,competence\na,1,-0.5\n"))
    assert rows_of(loaded) == {"a": [-0.5]}


def test_repeated_terms(write):
    assert rows_of(load_lexicon(write("a.csv", "term,warmth\nsly,-1\nSly,-1\n"))) == {"sly": [-1]}
    with pytest.warns(ScmWarning, match="twice"):
        assert rows_of(load_lexicon(write("b.csv", "term,warmth\na,-1\na,1\n"))) == {"a": [-1]}


def test_the_hash_follows_the_ratings_and_not_their_order(write):
    first, turned, changed = (
        load_lexicon(write("own.csv", content)).hash
        for content in (
            "term,x,y\na,-1,0\nb,1,\n",
            "term,y,x\nb,,1\na,0,-1\n",
            "term,x,y\na,-1,0\nb,1,0\n",
        )
    )
    assert first == turned != changed


def test_a_missing_path_says_where_to_get_the_lexicons(tmp_path):
    with pytest.raises(ScmError, match=r"absent\.txt.*saifmohammad\.com.*scm lexicon install PATH"):
        load_lexicon(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("header", "dimensions"),
    [
        ("gain(t),gain(a),power (P)", ("gain_t", "gain_a", "power")),
        ("gain(n),gain(v),warmth (W)", ("warmth", "gain_n", "gain_v")),
        ("gain,gain (t),Dominance (D)", ("competence", "gain", "gain_t")),
        ("warmth (w),warmth (m),power", ("warmth_w", "warmth_m", "power")),
        ("affect+,affect-,self-worth", ("affect_plus", "affect_minus", "self_worth")),
        ("warmth (M),warmth (n),power", ("warmth", "power")),
    ],
)
def test_headers_that_would_share_a_name(write, header, dimensions):
    loaded = load_lexicon(write("own.csv", f"term,{header}\nsly,-3,0,3\n"))
    assert loaded.dimensions == dimensions


def test_two_columns_for_one_dimension_are_both_named(write):
    with pytest.raises(ScmError, match="two columns for warmth: 'Warmth' and 'warmth_mean'"):
        load_lexicon(write("own.csv", "term,Warmth,warmth_mean\nsly,-1,-1\n"))
