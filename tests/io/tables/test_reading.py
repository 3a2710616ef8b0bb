"""Tables as people and spreadsheets save them."""

import csv
import io
import zipfile

import pandas as pd
import pytest
from post_files import cells, counts, delimited, faults, workbook, zipped

from scm_spacy import ScmError, ScmWarning

HEADER = ["id", "country", "text"]
BODY = [
    ["1300000000000000001", "NA", "kind, honest; café"],
    ["1300000000000000002", "US", 'a "rude" one\nisn’t cold'],
    ["", "GB", ""],
]
ROWS = [HEADER, *BODY]
CLEAN = delimited(ROWS)
FORMS = {
    "clean": CLEAN,
    "tabs": delimited(ROWS, "\t"),
    "semicolons": delimited(ROWS, ";"),
    "bars": delimited(ROWS, "|"),
    "separator line": "sep=;\n" + delimited(ROWS, ";"),
    "all quoted": delimited(ROWS, quoting=csv.QUOTE_ALL),
    "crlf": delimited(ROWS, end="\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": delimited(ROWS, end="\r\r\n"),
    "no last line feed": CLEAN.rstrip(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": delimited(ROWS, "\t", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "header case and spaces": delimited([[" ID", "Country ", "Tweet Text"], *BODY]),
    "titles": delimited([["Nurses, 2020"], [], ["Exported", "today"], *ROWS]),
    "a title that is a usual name": delimited([["Comment", "", ""], *ROWS]),
    "empty rows": delimited([HEADER, [], BODY[0], ["", "", ""], *BODY[1:], []]),
    "separators at the ends": delimited([*row, ""] for row in ROWS),
    "separators at the ends of the data": delimited([HEADER, *([*row, ""] for row in BODY)]),
    "joined files": delimited(ROWS[:2]) + "\ufeff" + delimited([HEADER, *BODY[1:]]),
    "xlsx": workbook(posts=ROWS),
    "xlsx with notes": workbook(about=[["Read me"]], posts=[["Nurses"], [], *ROWS]),
    "parquet": pd.DataFrame(BODY, columns=HEADER).to_parquet(),
}


def assert_as_clean(scores):
    assert scores[HEADER].fillna("").values.tolist() == BODY
    assert cells(scores, "warmth") == [1, -1, None]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["posts.csv", "posts"])
def test_every_form_reads_as_the_clean_file(read, name, form):
    assert_as_clean(read(name, FORMS[form], "country", "text"))


def test_windows_1252_is_read_with_a_warning(read):
    with pytest.warns(ScmWarning, match="Windows-1252"):
        assert_as_clean(read("p.csv", CLEAN.encode("cp1252"), "country", "text"))


def test_a_damaged_line_of_utf_8_is_rejected(read):
    with pytest.warns(ScmWarning, match="not UTF-8"):
        scores = read("p.csv", "id,text\n1,café\n".encode() + b"2,caf\xc3\n3,kind\n")
    assert cells(scores, "id") == ["1", "3"]
    assert faults(scores) == [(3, "bad_encoding")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,rude, cold,US", "wrong_cell_count"),
        ("2,rude, cold,", "wrong_cell_count"),
        ("2,rude", "wrong_cell_count"),
        ('2,"rude,US', "bad_quotes"),
        ('2,"rude" one,US', "bad_quotes"),
    ],
)
def test_a_bad_row_costs_only_itself(read, row, reason):
    with pytest.warns(ScmWarning, match="line 4"):
        scores = read("p.csv", f'id,text,country\n1,"kind\ntea",US\n{row}\n3,"tea, cup",GB\n4,a,\n')
    assert cells(scores, "id", "words") == [["1", 2], ["3", 2], ["4", 1]]
    assert faults(scores) == [(4, reason)]


@pytest.mark.parametrize("separator", ",;|")
@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"kind\n2,six foot 2"\n3,tea\n',
        'id,text\r\nt1_a9,"kind\r\nt1_b7,rude, cold\r\n\r\nt1_c3,tea"\r\n',
        'text,label\n"kind,1\nrude,0\ntea",1\n',
        'user,text,date\nann,"kind,2020-01-31\nbo,tea",2020-02-01\n',
        'user,text\nann,"kind\nbo,rude\ncy,cold\ndi,tea"\n',
        'id, text\n1, "kind\n2, rude"\n',
        'id,text,place\n1,"kind,US\n2,rude,US\n3,cold,GB\n4,tea,Big Sur"\n',
        'author,text\nann,"kind\nbo,rude\ncy,he said no"\ndi,tea\n',
    ],
)
def test_rows_that_stray_quotes_have_joined_stop_the_run(read, content, separator):
    with pytest.raises(ScmError, match=r"p\.csv, line 2: a quote opens here"):
        read("p.csv", content.replace(",", separator))


@pytest.mark.parametrize("header", [["id", "text"], ["text", "id"], ["id", "text", "user"]])
def test_posts_of_several_lines_are_not_taken_for_rows(read, header):
    texts = [
        "Dear nurse,\nthanks, truly,\nlove, Ann",
        "kind\n1,000 times\n2,500 cups",
        "top:\n1, kind\n2, honest\n3, warm",
        "yes,please\nno,thanks\nwell,maybe",
        "we were 12,000\nand kind",
        "love from\nAnn,\nBo,\n7,\nand me",
    ]
    posts = [{"id": i, "text": text, "user": "ann"} for i, text in enumerate(texts)]
    content = delimited([header, *([post[name] for name in header] for post in posts)])
    assert cells(read("p.csv", content, "text"), "text") == texts


HEADLESS = [["7", "2020-01-31 09:00", "ann", "kind nurse"], ["1", "2", "3", "4"]]


@pytest.mark.parametrize(
    "content",
    [
        delimited(HEADLESS),
        delimited(HEADLESS, "\t"),
        "sep=;\n" + delimited(HEADLESS, ";"),
        workbook(a=HEADLESS),
    ],
    ids=["csv", "tsv", "separator line", "xlsx"],
)
def test_a_table_with_no_header_is_read_by_the_way_that_the_message_gives(read, content):
    for options in ({}, {"text_column": "kind nurse"}, {"text_column": "4"}):
        with pytest.raises(ScmError, match="--no-header --text-column 4") as refusal:
            read("p.csv", content, **options)
        assert "nurse" not in str(refusal.value)
    scores = read("p.csv", content, "text", "3", header=False, text_column="4", id_column="1")
    assert cells(scores, "id", "3", "text") == [["7", "ann", "kind nurse"], ["1", "3", "4"]]
    with pytest.raises(ScmError, match="from 1 to 4, with --text-column"):
        read("p.csv", content, header=False)


def test_one_column_with_no_header_is_the_text(read):
    content = "kind nurse\nrude, cold\ntext\n"
    with pytest.raises(ScmError, match="--no-header --text-column 1"):
        read("p.csv", content)
    assert cells(read("p.csv", content, "text", header=False), "text") == content.splitlines()


def test_a_first_row_that_may_be_a_post_is_not_dropped_in_silence(read):
    with pytest.warns(ScmWarning, match="If it is a post, give --no-header --text-column 2"):
        read("p.csv", "ann,kind nurse\nbo,rude\n", text_column="kind nurse")


def test_a_kind_of_post_is_not_taken_for_the_name_of_the_text(read):
    for column in (None, "kind nurse"):
        with pytest.raises(ScmError, match="--no-header --text-column 3"):
            read("p.csv", "100234,comment,kind nurse\n100235,comment,rude\n", text_column=column)


@pytest.mark.parametrize(
    ("header", "column"),
    [("0,1,2", "1"), ("Who,Review Text,2019", "Review Text"), ("id,Your view,1", "Your view")],
)
def test_an_unusual_header_is_still_a_header(read, header, column):
    assert cells(read("p.csv", f"{header}\n1,kind,2\n", text_column=column), "warmth") == [1]


def test_quotes_in_tsv_that_has_no_quoting(read):
    texts = ['"kind" nurse', '"rude', "tea", 'cold"']
    content = "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts)
    assert cells(read("p.tsv", content, "text"), "text") == texts


@pytest.mark.parametrize("name", ["p.csv", "p"])
def test_one_column_keeps_its_commas_and_empty_cells(read, name):
    scores = read(name, 'text\nkind, message\n\n"a\nb"\nrude\n', "text")
    assert cells(scores, "text") == ["kind, message", "", "a\nb", "rude"]


@pytest.mark.parametrize("header", [",text", "id,text"])
def test_a_post_that_says_text_is_no_header(read, header):
    scores = read("p.csv", f"{header}\n0,kind\n1,text\n2,rude\n", "text")
    assert cells(scores, "text") == ["kind", "text", "rude"]


def test_a_cell_that_says_comment_is_no_header(read):
    with pytest.raises(ScmError, match="no usual name"):
        read("p.csv", ",type,review\n0,comment,kind\n1,comment,rude\n")


def test_rows_that_are_no_posts_are_counted(read):
    scores = read("p.csv", "id,text\n1,kind\n\n,\nid,text\n2,rude\n")
    assert counts(scores)["skipped"] == {"empty_row": 2, "repeated_header": 1}
    assert counts(scores)["records"] == 5


def test_plain_text_is_a_post_on_each_line(read):
    scores = read("p.txt", 'text\r\n\r\n"kind, honest\r\nrude\u2028tea', "text")
    assert cells(scores, "id") == ["1", "2", "3", "4"]
    assert cells(scores, "text") == ["text", "", '"kind, honest', "rude\u2028tea"]


@pytest.mark.parametrize("content", ["1\tkind\n2\trude\n", "id,review\n1,kind\n2,rude\n"])
def test_a_table_that_is_taken_for_plain_text_is_warned_of(read, content):
    with pytest.warns(ScmWarning, match="--text-column"):
        assert len(read("p.txt", content)) == content.count("\n")


def strict_workbook():
    usual = b"schemas.openxmlformats.org/spreadsheetml/2006"
    with zipfile.ZipFile(io.BytesIO(workbook(a=ROWS))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    for name in parts:
        parts[name] = parts[name].replace(usual, b"purl.oclc.org/ooxml/spreadsheetml")
        parts[name] = parts[name].replace(
            b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"
        )
    return zipped(parts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (strict_workbook(), "not Strict Open XML"),
        (workbook(a=ROWS, b=ROWS), "several sheets: 'a', 'b'"),
        (workbook(a=[]), "empty workbook"),
        (workbook(a=ROWS)[:900], "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old or locked Excel"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}, 0), "OpenDocument"),
        (FORMS["parquet"][:-20], "incomplete Parquet"),
        (bytes(range(256)) * 4, "is not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_explained(read, content, message):
    with pytest.raises(ScmError, match=message):
        read("posts", content)


def test_a_kind_of_post_in_the_first_row_is_no_header(read):
    with pytest.raises(ScmError, match="--no-header --text-column 3"):
        read("p.csv", "7,tweet,so kind\n8,retweet,so rude\n")


def test_the_questions_of_a_survey_are_no_answers(read):
    ids = '"{""ImportId"":""_recordId""}","{""ImportId"":""QID2_TEXT""}"'
    scores = read("p.csv", f"ResponseId,Q2\nResponse ID,Kind?\n{ids}\nR_7,rude\n", text_column="Q2")
    assert cells(scores, "warmth") == [-1]


def test_bluesky_in_a_table_has_no_words_in_its_links(read):
    scores = read("p.csv", "uri,cid,text\nat://a/1,b,tea @amy.kind.de paper.example/rude-co...\n")
    assert cells(scores, "words") == [1]
