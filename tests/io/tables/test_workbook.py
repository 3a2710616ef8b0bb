"""Which sheet of a workbook is read, and how large a workbook may be."""

import datetime
import io
import re
import zipfile

import pytest
from post_files import cells, workbook, zipped

from scm_spacy import ScmError, ScmWarning

POSTS = [["id", "text"], [1, "kind"], [2, "rude"]]


@pytest.mark.parametrize(
    "more",
    [
        [[3, "tea"]],
        [["cold tea"]],
        [["n", "said", "by"], [3, "cold tea", "ann"]],
        [[]] * 150 + [[3, "tea"]],
    ],
    ids=["no header", "one cell", "other names", "far down"],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_second_sheet_that_may_hold_posts_stops_the_run(read, more, step):
    sheets = dict([("May", POSTS), ("June", more)][::step])
    with pytest.raises(ScmError, match="several sheets: " + ", ".join(map(repr, sheets))):
        read("p.xlsx", workbook(**sheets))


@pytest.mark.parametrize(
    ("title", "rows"),
    [("Codebook", [["id", "The post's number"]]), ("Sheet2", [["n", "mean", "sd"], [2, 0, 1]])],
)
def test_notes_are_passed_over_by_name(read, title, rows):
    with pytest.warns(ScmWarning, match=f"'May' was read, and not '{title}'"):
        scores = read("p.xlsx", workbook(**{title: rows, "May": POSTS, "Sheet3": []}))
    assert cells(scores, "warmth") == [1, -1]


def test_a_table_far_down_its_sheet(read):
    assert cells(read("p.xlsx", workbook(a=[[]] * 150 + POSTS)), "warmth") == [1, -1]


def test_a_workbook_with_no_header(read):
    scores = read("p.xlsx", workbook(a=POSTS[1:]), header=False, text_column="2")
    assert cells(scores, "warmth") == [1, -1]
    with pytest.raises(ScmError, match="several sheets"):
        read("p.xlsx", workbook(a=POSTS[1:], b=POSTS[1:]), header=False, text_column="2")


def with_addition(part, before, addition, rows=POSTS):
    with zipfile.ZipFile(io.BytesIO(workbook(a=rows))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert before in parts[part]
    parts[part] = parts[part].replace(before, addition + before, 1)
    return zipped(parts)


SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize(
    ("part", "before", "piece", "count"),
    [
        (SHEET, b"</row>", b"<c/>", 400_000),
        (SHEET, b"</t>", b"a", 65 << 20),
        ("xl/styles.xml", b"</cellXfs>", b"<xf/>", 400_000),
    ],
)
def test_a_workbook_that_unpacks_to_far_more_than_its_size(read, part, before, piece, count):
    with pytest.raises(ScmError, match="limit of 100 times"):
        read("p.xlsx", with_addition(part, before, piece * count))


def test_a_long_post_that_comes_many_times_is_no_padding(read):
    assert len(read("p.xlsx", workbook(a=[["text"]] + [["kind " * 2000]] * 1000))) == 1000


def test_a_row_far_beyond_the_last_that_excel_has(read, monkeypatch):
    monkeypatch.setattr("scm_spacy.io.tables.workbook.MAX_ROWS", 1000)
    content = with_addition(SHEET, b"</sheetData>", b'<row r="99999999999"><c><v>1</v></c></row>')
    with pytest.raises(ScmError, match="limit of 1,000 rows"):
        read("p.xlsx", content)


def test_rows_that_are_nearly_all_gaps(read, monkeypatch):
    monkeypatch.setattr("scm_spacy.io.tables.workbook._SPARE_CELLS", 100_000)
    rows = b"".join(b'<row r="%d"><c r="XFD%d"/></row>' % (i, i) for i in range(4, 50))
    with pytest.raises(ScmError, match=r"limit .* cells"):
        read("p.xlsx", with_addition(SHEET, b"</sheetData>", rows))


def test_a_wrong_size_is_ignored(read):
    with zipfile.ZipFile(io.BytesIO(workbook(a=POSTS))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts[SHEET] = re.sub(rb'dimension ref="[^"]+"', b'dimension ref="A1:XFD1048576"', parts[SHEET])
    assert cells(read("p.xlsx", zipped(parts)), "warmth") == [1, -1]


def test_xlsx_numbers_dates_and_carriage_returns(read):
    rows = [["id", "date", "text"], [12, datetime.datetime(2020, 2, 1, 9), "kind_x000D_\ntea"]]
    assert cells(read("p.xlsx", workbook(a=rows), "day"), "id", "day", "words") == [
        ["12", "2020-02-01", 2]
    ]


def test_xlsx_escapes_are_not_words(read):
    rows = [["text"], ["kind_xD83D__xde00_"], ["a_x000d_b_xD83D_"], ["user_x1234_"]]
    scores = read("p.xlsx", workbook(a=rows), "text")
    assert cells(scores, "text") == ["kind😀", "a\rb\ufffd", "user_x1234_"]
