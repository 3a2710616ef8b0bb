import json

import pandas as pd
import pytest
from post_files import cells, json_lines, tweet, zipped

from scm_spacy import ScmError, ScmWarning, score_to_file, study


@pytest.fixture
def folder(write):
    write("talks/101.txt", "Kind\nnurse.\n\nHonest.")
    return write("talks/b.1.txt", "Rude.").parent


@pytest.mark.parametrize(
    "table",
    [
        "file,party\nb.1.txt,y\n101.txt,x\n",
        "File Name;party\n101.0;x\n b.1 ;y\n",
        "path,party\nC:\\old\\101.txt,x\nC:\\old\\b.1.txt,y\n",
        "doc_id,party\n./talks/101,x\n./talks/b.1,y\n",
        "id,speech,party\n1,101.txt,x\n2,b.1.txt,y\n",
        '{"file": 101, "party": "x"}\n{"file": "b.1", "party": "y"}\n',
    ],
)
@pytest.mark.parametrize("place", ["about.txt", "talks/about.txt"])
def test_metadata_by_file_name_makes_each_file_a_document(score, write, folder, table, place):
    scores = score(folder, metadata=write(place, table), keep=["party", "file"])
    expected = [["101.txt", "101.txt", "x", 1], ["b.1.txt", "b.1.txt", "y", -1]]
    assert cells(scores, "id", "file", "party", "warmth") == expected
    assert str(folder.parent) not in json.dumps(scores.attrs["record"])


def test_files_of_one_name_need_their_folders(score, write, tmp_path):
    write("in/a/1.txt", "kind"), write("in/b/1.txt", "rude")
    table = write("m.csv", "file,party\nb/1.txt,y\na/1,x\n")
    scores = score(tmp_path / "in", metadata=table, keep="party")
    assert cells(scores, "id", "party") == [["a/1.txt", "x"], ["b/1.txt", "y"]]
    with pytest.raises(ScmError, match=r"line 2: '1.txt' fits both a/1.txt and b/1.txt"):
        score(tmp_path / "in", metadata=write("m.csv", "file,party\n1.txt,x\n"))


def test_documents_in_an_archive(score, write):
    table = "file,party\n7,x\n"
    archive = write("t.zip", zipped({"t/007.txt": "kind\nkind", "t/m.csv": table}))
    scores = score(archive, metadata=write("m.csv", table), keep="party")
    assert cells(scores, "id", "party", "words") == [["t.zip/t/007.txt", "x", 2]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "id,text\n2,rude\n101.0,kind\n"),
        ("p.jsonl", json_lines([{"id": 2, "text": "rude"}, {"id": "101", "text": "kind"}])),
        ("p.jsonl", json_lines([tweet(2, "rude"), tweet(101, "kind")])),
    ],
)
def test_metadata_by_id(read, write, name, content):
    table = write("m.csv", "id,party,when\n101,x,13/01/1961\n2.0,y,01/02/1999\n")
    scores = read(name, content, "party", "decade", "month", metadata=table, date_column="when")
    assert cells(scores, "party", "decade", "month", "warmth") == [
        ["y", "1990", "1999-02", -1],
        ["x", "1960", "1961-01", 1],
    ]


def test_metadata_by_any_shared_column(score, write):
    posts = [{"id": 1, "text": "kind", "speaker": "Al"}, {"id": 2, "text": "tea", "speaker": "Al"}]
    table = pd.DataFrame({"speaker": ["Al"], "party": ["x"]})
    for given in (pd.DataFrame(posts), write("p.jsonl", json_lines(posts))):
        scores = score(given, metadata=table, metadata_key="speaker", keep="party")
        assert cells(scores, "party") == ["x", "x"]


def test_metadata_by_file_serves_each_row_of_a_table_or_each_line(read, write):
    table = write("m.csv", "file,party\np,x\n")
    for name, content in (("p.csv", "id,text\n1,a\n2,b\n"), ("p.txt", "a\nb\n")):
        scores = read(name, content, "party", metadata=table, documents=False)
        assert cells(scores, "party") == ["x", "x"]


@pytest.mark.filterwarnings("ignore:.*tagged posts are in another language")
def test_filters_use_the_metadata(score, write, folder):
    table = write("m.csv", "file,year,lang\n101,1949.0,en\nb.1,1950,fr\n")
    assert cells(score(folder, metadata=table, since=1950), "id") == ["b.1.txt"]
    assert cells(score(folder, metadata=table, until="1949", keep="decade"), "decade") == ["1940"]
    assert cells(score(folder, metadata=table, language="en"), "id") == ["101.txt"]
    with pytest.raises(ScmError, match="no date column"):
        score(folder, metadata=table, since="1950-06")


def test_what_has_no_partner_is_named(score, write, folder):
    table = write("m.csv", "file,party\n101,x\nc.txt,y\n")
    with pytest.warns(ScmWarning) as said:
        scores = score(folder, metadata=table, keep="party")
    assert "no row for 'b.1.txt'" in str(said[0].message)
    assert "'c.txt' (line 3)" in str(said[1].message)
    assert scores["party"].isna().tolist() == [False, True]
    about = scores.attrs["record"]["metadata"]
    assert about["texts_without_row"] == {"total": 1, "first": ["b.1.txt"]}
    assert about["rows_without_text"] == {"total": 1, "first": ["c.txt"]}
    with pytest.raises(ScmError, match=r"no row for 'b\.1\.txt'"):
        score(folder, metadata=table, strict=True)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,year\n101,1990\n101.0,1991\n", r", line 3: '101.0' is also on line 2"),
        ("file,year\n101,1990\n101.txt,1991\n", r", line 3: it names 101.txt, as line 2 does"),
        ("file,year\n101,1990\n,1991\n", r", line 3: the row has no 'file'"),
        ("file,year\n101,1990\nb.1,soon\n", r", line 3: 'soon' under 'year' cannot be read"),
        ("file,date\n101,1990\n", r", line 2: '1990' under 'date' .* name it `year`"),
        ("file,date\n101,01/02/1990\n", r", line 2: .* --date-order"),
        ("file,year\n101,1990\nb.1,1990,x\n", r", line 3: the row has 3 cells"),
        ("id,year\n1.23E+17,1990\n", r", line 2: the id 1.23E\+17 was rounded"),
        ("file,year\nz,1990\n", r" fits the input. .*'z'.*'101.txt'"),
        ("name,year\nz,1990\n", r" has no column of file names or ids"),
        ("file,year\n", r" has no rows"),
    ],
)
def test_bad_metadata(score, write, folder, table, message):
    with pytest.raises(ScmError, match=rf"m\.csv{message}"):
        score(folder, metadata=write("m.csv", table), keep="decade")


def test_a_label_is_one_however_its_accent_is_saved(score, write, folder):
    table = write("m.csv", "file,party\n101,Unit\xe9\nb.1,Unite\u0301\n")
    assert set(score(folder, metadata=table, keep="party")["party"]) == {"Unit\xe9"}


def test_a_column_in_both_is_reported(read, write):
    table = write("m.csv", "id,party\n1,x\n")
    with pytest.warns(ScmWarning, match="Both the input and the metadata have a column 'party'"):
        scores = read("p.csv", "id,text,party\n1,kind,y\n", "party", metadata=table)
    assert cells(scores, "party") == ["x"]


def test_the_metadata_is_never_replaced(write, folder, lexicon):
    table = write("m.csv", "file,party\n101,x\nb.1,y\n")
    with pytest.raises(ScmError, match="both an input and the output"):
        score_to_file(folder, table, metadata=table, lexicon=lexicon)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "text,date\nkind,1969-12-31\n"),
        ("p.csv", "text,year\nkind,1969.0\n"),
        ("p.jsonl", '{"text": "kind", "year": 1969}\n'),
        ("p.jsonl", '{"text": "kind", "created_at": "1969-12-31"}\n'),
    ],
)
def test_file_and_decade_are_fields_of_any_input(read, name, content):
    assert cells(read(name, content, "file", "decade"), "file", "decade") == [[name, "1960"]]


@pytest.mark.parametrize("name", ["1.txt", "2.txt"])
def test_a_row_is_not_given_to_a_file_in_another_folder(score, write, tmp_path, name):
    write("in/a/1.txt", "kind"), write(f"in/b/{name}", "rude")
    table = write("m.csv", "file,party\nold/a/1.txt,x\nold/a/2.txt,x\n")
    with pytest.warns(ScmWarning) as said:
        scores = score(tmp_path / "in", metadata=table, keep="party")
    assert scores["party"].isna().tolist() == [False, True]
    assert any("has no row for" in str(warning.message) for warning in said)


@pytest.mark.parametrize("column", ["title", "text"])
def test_the_file_behind_a_dataframe_is_not_read_as_posts(score, write, folder, column):
    table = pd.read_csv(write("talks/about.csv", f"file,{column}\n101.txt,Rude\nb.1.txt,Kind\n"))
    with pytest.warns(ScmWarning, match="looks like metadata: 'about.csv'"):
        scores = score(folder, metadata=table.assign(party=["x", "y"]), keep="party")
    assert cells(scores, "id", "party", "warmth") == [["101.txt", "x", 1], ["b.1.txt", "y", -1]]


def test_advice_names_a_column_of_the_metadata_as_it_is_given(write, folder, lexicon):
    table = write("m.csv", "file,year,date\n101,1961,1961-01-01\nb.1,1975,1975-01-01\n")
    with pytest.warns(ScmWarning, match="give --date-column date[.]"):
        study(folder, metadata=table, by="year", lexicon=lexicon)


@pytest.mark.parametrize("options", [{"keep": "year"}, {"keep": "decade"}, {"since": "1960"}])
def test_a_year_that_is_not_that_of_the_date_is_named(score, write, folder, options):
    table = "file,year,date\n101.txt,1961,30/01/1961\nb.1.txt,{},30/12/1969\n"
    with pytest.warns(ScmWarning, match="line 3: 'year' is 1970, but 'date' is 30/12/1969"):
        score(folder, metadata=write("m.csv", table.format(1970)), **options)
    for year in ("1969", ""):
        scores = score(folder, metadata=write("m.csv", table.format(year)), **options)
        assert not scores.attrs["record"]["warnings"]


def test_keys_that_may_be_people_stay_out_of_the_record(score, write):
    posts = write("p.csv", "handle,text\nuser_a,kind\nuser_b,rude\n")
    table = write("m.csv", "handle,party\nuser_a,x\nuser_c,y\n")
    with pytest.warns(ScmWarning):
        record = score(posts, metadata=table, metadata_key="handle").attrs["record"]
    assert "user_" not in json.dumps(record)
    assert record["metadata"]["texts_without_row"]["first"] == ["p.csv, line 3"]
    assert record["metadata"]["rows_without_text"]["first"] == ["line 3"]
