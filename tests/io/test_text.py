"""Text files in the encodings that people have them in. The posts are invented."""

import gzip
import json

import pytest
from post_files import cells, delimited, faults

from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus.inputs import Inputs
from scm_spacy.io.layout import Request
from scm_spacy.io.tables.sources import open_tables

RUSSIAN = ["медсестра была очень добра", "банкир говорил грубо"]
OTHERS = {
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "cp1250": ["pielęgniarka była bardzo miła", "bankier mówił, że się śpieszy"],
    "cp1253": ["η νοσοκόμα ήταν ευγενική", "ο τραπεζίτης ήταν αγενής"],
    "shift-jis": ["看護師はとても親切でした", "銀行員は失礼だった"],
    "gbk": ["护士对病人非常友好", "这个银行家很没有礼貌"],
    "mac-roman": ["nurses aren’t rude", "the café isn’t cold"],
}
# More ASCII than the first look at a file takes in.
PADDING = ["tea " * 100] * 3000


def table(texts):
    return delimited([["id", "text"], *enumerate(texts)])


@pytest.mark.parametrize("encoding", OTHERS)
def test_another_encoding_stops_the_run_until_it_is_named(read, encoding):
    content = table(OTHERS[encoding]).encode(encoding)
    with pytest.raises(ScmError, match=r"p\.csv is not UTF-8.*--encoding"):
        read("p.csv", content)
    assert cells(read("p.csv", content, "text", encoding=encoding), "text") == OTHERS[encoding]


@pytest.mark.parametrize(
    "text", ["café", "isn’t kind", "It’s", "naïve", "“kind”", "kind…", "£5", "ça va"]
)
def test_one_word_of_windows_1252_is_read(read, text):
    with pytest.warns(ScmWarning, match="Windows-1252.*--encoding"):
        assert cells(read("p.csv", table([text]).encode("cp1252"), "text"), "text") == [text]


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-8"]
)
@pytest.mark.parametrize("named", [None, "cp1251"])
def test_unicode_is_read_whatever_is_named_for_other_files(read, encoding, named):
    for texts in (RUSSIAN, ["kind"], OTHERS["gbk"]):
        scores = read("p.csv", table(texts).encode(encoding), "text", encoding=named)
        assert cells(scores, "text") == texts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", "\n".join(RUSSIAN).encode("cp1251")),
        ("p.csv.gz", gzip.compress(table(RUSSIAN).replace("\n", "\r").encode("cp1251"), mtime=0)),
        ("p.json", json.dumps([{"text": t} for t in RUSSIAN], ensure_ascii=False).encode("cp1251")),
    ],
    ids=["text", "gzip", "json"],
)
def test_every_text_format_takes_the_encoding(read, name, content):
    with pytest.raises(ScmError, match="--encoding cp1251"):
        read(name, content)
    assert cells(read(name, content, "text", encoding="Windows-1251"), "text") == RUSSIAN


def test_half_of_an_emoji_does_not_hide_utf_16(read):
    content = table(["kind \ud83d", "rude"]).encode("utf-16", "surrogatepass")
    assert cells(read("p.csv", content), "warmth") == [1, -1]


def test_the_encoding_may_first_show_late_in_the_file(read):
    content = table([*PADDING, *RUSSIAN]).encode("cp1251")
    with pytest.raises(ScmError, match="--encoding cp1251"):
        read("p.csv", content)
    assert cells(read("p.csv", content, "text", encoding="cp1251"), "text")[-2:] == RUSSIAN


def test_a_quote_that_encodings_share_does_not_settle_the_whole_file(read):
    content = table(["isn’t kind", *PADDING, *PADDING, *RUSSIAN]).encode("cp1251")
    with pytest.warns(ScmWarning), pytest.raises(ScmError, match="--encoding cp1251"):
        read("p.csv", content)


def test_utf_8_lines_in_a_file_of_windows_1252_stay_utf_8(write):
    path = write("p.csv", "text\ncafé noir\ntrès gentil\n".encode("cp1252") + "naïve\n".encode())
    with pytest.warns(ScmWarning, match="Windows-1252"):
        assert next(open_tables(path, {"text"})).columns == [["café noir", "très gentil", "naïve"]]


def test_a_damaged_line_among_ascii_is_left_out_as_the_message_advises(read):
    content = table(["tea"]).encode() + b"7,\x81\x8d\xff\n8,kind\n"
    with pytest.raises(ScmError, match="--encoding utf-8 leaves those out"):
        read("p.csv", content)
    with pytest.warns(ScmWarning, match="not UTF-8"):
        scores = read("p.csv", content, encoding="utf8")
    assert (cells(scores, "id"), faults(scores)) == (["0", "8"], [(3, "bad_encoding")])


def test_a_character_that_was_cut_in_two_costs_only_its_line(read):
    content = table(["café", "kind"]).encode() + "7,très 😀".encode()[:-1] + b"\n"
    with pytest.warns(ScmWarning, match="1 unreadable"):
        scores = read("p.csv", content, "text")
    assert (cells(scores, "text"), faults(scores)) == (["café", "kind"], [(4, "bad_encoding")])


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("cyrilic", "'cyrilic' is not a known encoding"),
        ("base64", "not a known encoding"),
        ("ascii", "bytes that are not ascii"),
        ("utf-16", "bytes that are not utf-16"),
    ],
)
def test_a_wrong_name_is_explained(read, encoding, message):
    with pytest.raises(ScmError, match=message):
        read("p.csv", table(RUSSIAN).encode("cp1251"), encoding=encoding)


def test_the_option_is_advised_only_where_there_is_one(write):
    path = write("p.csv", table(RUSSIAN).encode("cp1251"))
    with pytest.raises(ScmError, match=r"may be cp1251\. Save it as UTF-8\.$"):
        next(open_tables(path, {"text"}))
    assert next(open_tables(path, {"text"}, encoding="cp1251")).columns[1] == RUSSIAN


@pytest.mark.parametrize("name", ["p.csv", "p.jsonl"])
def test_a_shard_saved_under_one_encoding_is_not_found_under_another(write, name):
    content = table(RUSSIAN) if name == "p.csv" else f'{{"text": "{RUSSIAN[0]}"}}\n'
    path = write(name, content.encode("cp1251"))
    keys = [
        [b"".join(shard.content()) for shard in Inputs(path).shards(Request(encoding=e), print)]
        for e in ("cp1251", "koi8-r")
    ]
    assert keys[0][0] != keys[1][0]


@pytest.mark.parametrize("text", ["kind\xa0staff", "it cost £5"])
def test_signs_alone_do_not_speak_against_windows_1252(read, text):
    texts = [f"{text} {n}" for n in range(50)]
    with pytest.warns(ScmWarning, match="Windows-1252"):
        assert cells(read("p.csv", table(texts).encode("cp1252"), "text"), "text") == texts
