"""A large CSV file, cut into shards for Arrow, is read just as the careful parser reads it."""

import csv
import gzip
import pickle
import random
from collections import Counter
from itertools import pairwise

import pytest
from post_files import cells, counts, delimited, faults, score_quietly

from scm_spacy import ScmError
from scm_spacy.io import text as text_files
from scm_spacy.io.layout import Request
from scm_spacy.io.shards import file_shards
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables import delimited_shards
from scm_spacy.io.tables.base import column_numbers
from scm_spacy.io.tables.delimited import Dialect, open_delimited
from scm_spacy.io.tables.delimited_shards import DelimitedShard, cut, parse

NAMES = ["id", "text", "a b", 'say "a"', "", "7", "a\nb"]
WORDS = ["a", "kind", "7", "12", "2020-01-02", "é", "NA", "\\", "\0", "x" * 31, "text", " "]
MARKS = ['"', '"', '""', "\n", "\n", "\r", "\r\n", " ", "\ufeff", ",", "\t"]
DAMAGE = [b"\xff", b"\xc3", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80", b"\x1a"]


def random_file(draw):
    """The bytes and the dialect of a table that was written with more or less care."""
    separator, width = draw.choice(",,;|\t\t"), draw.choice([1, 2, 2, 3, 3, 4])
    has_header = draw.random() < 0.9
    header = draw.choices(NAMES, k=width) if has_header else column_numbers(width)
    pieces = WORDS * draw.choice([1, 3, 10]) + MARKS + [separator, f"{separator} "] * 2
    extra, care = draw.choice([0, 0, 0, 1, 2]), draw.choice([0.3, 0.9, 1, 1])
    end = draw.choice(["\n", "\n", "\r\n", "\r\r\n"])
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])

    def random_line():
        size = width if draw.random() < 0.9 else draw.randrange(width + 3)
        row = ["".join(draw.choices(pieces, k=draw.choice([0, 1, 1, 2, 8]))) for _ in range(size)]
        if draw.random() < 0.05:
            row = [draw.choice(["", "\ufeff"]) + header[0], *header[1:]]
        row += [""] * (extra if draw.random() < 0.9 else draw.randrange(3))
        if draw.random() < care:
            return delimited([row], separator, end, quoting=quoting)
        return draw.choice([separator, separator, f"{separator} "]).join(row) + end

    top = draw.choice(["", "", 'A "title\n']) + delimited([header], separator, end)
    top = top if has_header else ""
    body = "".join(random_line() for _ in range(draw.randrange(30))).encode()
    for _ in range(draw.choice([0, 0, 1, 4])):
        at = draw.randrange(len(body) + 1)
        slip = draw.choice([*DAMAGE, *map(str.encode, MARKS), b""])
        body = body[:at] + slip + body[at + draw.randrange(2) :]
    lines = (top.count("\n"),) * 2
    return top.encode() + body, Dialect(separator, header, lines, True, 1, 0, width + extra)


def stream(data, *, cut_short=False):
    def chunks():
        yield data
        if cut_short:
            raise EOFError

    return Stream("p.csv", chunks())


def outcome(batches):
    """The numbered rows, the rejects and the counts of skipped rows, or else the message."""
    rows, rejects, skipped = [], [], Counter()
    try:
        for lines, columns, tally in batches:
            rows += zip(lines, *(column.to_pylist() for column in columns), strict=True)
            rejects += tally.rejects
            skipped.update(tally.skipped)
    except ScmError as error:
        return str(error)
    return rows, sorted(rejects, key=lambda reject: reject.line), skipped


def carefully(text, dialect, positions):
    batches = open_delimited(text, dialect).read(positions)
    return outcome((rows.lines, rows.columns, rows.tally) for rows in batches)


def in_shards(text, dialect, positions, size):
    pieces = cut(text, dialect, size=size)
    return outcome(parse(text.name, records, dialect, positions) for records in pieces)


@pytest.mark.parametrize("seed", range(4))
def test_shards_give_what_the_careful_parser_gives(seed, monkeypatch):
    draw, regular, stopped = random.Random(seed), 0, 0
    monkeypatch.setattr(delimited_shards, "_MAX_SHARD_RECORDS", [2, 100][seed % 2])
    for _ in range(200):
        data, dialect = random_file(draw)
        width, cut_short = len(dialect.header), draw.random() < 0.1
        positions = draw.sample(range(width), draw.randint(1, width))
        size = draw.choice([7, 64, 200, 5000])
        expected = carefully(stream(data, cut_short=cut_short), dialect, positions)
        found = in_shards(stream(data, cut_short=cut_short), dialect, positions, size)
        assert found == expected, (data, dialect, size)
        regular += sum((records.cells > 0).sum() for records in cut(stream(data), dialect))
        stopped += isinstance(expected, str)
    assert regular > 1000
    assert stopped < 20


def test_the_cuts_can_be_taken_up_from_any_record():
    def places(pieces):
        return [(piece.offset, piece.lines.tolist(), piece.data.tobytes()) for piece in pieces]

    draw = random.Random(0)
    for _ in range(100):
        data, dialect = random_file(draw)
        whole = [piece for piece in cut(stream(data), dialect, size=64) if len(piece.data)]
        for piece, following in pairwise(whole):
            assert (piece.offset + piece.bounds[-2]) // 64 == piece.offset // 64
            assert following.offset // 64 > piece.offset // 64
        for i, piece in enumerate(whole[:3]):
            offset, line = piece.offset + int(piece.bounds[-2]), int(piece.lines[-2])
            rest = cut(stream(data[offset:]), dialect, offset=offset, line=line, size=64)
            assert places(rest)[1:] == places(whole[i + 1 :])


def test_an_open_quote_and_a_long_line_are_given_up_at_the_limit(monkeypatch):
    for module in (delimited_shards, text_files):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 200)
    data = b'id,text\n1,"kind\n' + b"2,tea\n" * 500 + b"3," + b"x" * 999 + b'\n4,rude"\n'
    dialect, text = Dialect(",", ["id", "text"], (1, 1), True, 1, 0, 2), stream(data)
    next(cut(text, dialect, size=64))
    assert text.bytes_read < 400
    rows, rejects, _ = in_shards(stream(data), dialect, [1], 64)
    assert rows == [*((line, "tea") for line in range(3, 503)), (504, 'rude"')]
    assert [(one.line, one.reason) for one in rejects] == [(2, "bad_quotes"), (503, "too_large")]
    assert list(cut(stream(data), dialect, size=64))[-1].offset == data.index(b"4,rude")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_ordinary_rows_are_left_to_arrow(separator, end, quoting):
    texts = ["kind", 'a "kind" nurse', "tea, milk; and\n\nmore, more, more", "é\r\nb", "", '"']
    data = delimited([["id", "text"], *enumerate(texts)], separator, end, quoting=quoting)
    dialect = Dialect(separator, ["id", "text"], (1, 1), True, 1, 0, 2)
    (records,) = cut(stream(data.encode()), dialect)
    assert records.cells.tolist() == [2] * len(texts)


def large_file(*rows):
    """Some rows, after enough others to fill more than one shard. The first is on line 2,202."""
    filler = "".join(f'{i},"{"tea " * 1000}\ntea"\n' for i in range(1100))
    return b"tag,text\n" + filler.encode() + b"".join(row + b"\n" for row in rows)


def test_a_large_file_keeps_its_line_and_row_numbers(write, lexicon):
    rows = [b'a,"kind" nurse', b"", b"b, rude", b"c,caf\xff", b"tag,text", b"d,a,b", b"e,kind"]
    path = write("p.csv.gz", gzip.compress(large_file(*rows)))
    scores = score_quietly(path, lexicon=lexicon, keep="text", encoding="utf-8")
    assert cells(scores, "id", "text")[1100:] == [["1102", "rude"], ["1105", "kind"]]
    assert faults(scores) == [
        (2202, "bad_quotes"),
        (2205, "bad_encoding"),
        (2207, "wrong_cell_count"),
    ]
    assert counts(scores)["skipped"] == {"empty_row": 1, "repeated_header": 1}


def test_stray_quotes_in_a_large_file_stop_the_run(write, lexicon):
    path = write("p.csv", large_file(b'101,"kind', b"102,tea", b'103,rude"'))
    with pytest.raises(ScmError, match="line 2202: a quote opens here and closes on line 2204"):
        score_quietly(path, lexicon=lexicon)


def test_a_large_export_of_qualtrics_loses_its_further_headers(write, lexicon):
    questions = b'tag,text\nYour id,Describe a nurse\n"{""ImportId"":1}","{""ImportId"":2}"\n'
    scores = score_quietly(
        write("p.csv", questions + large_file()[9:]), lexicon=lexicon, keep="tag"
    )
    assert cells(scores, "tag") == list(map(str, range(1100)))


def test_a_shard_travels_with_its_own_bytes_alone():
    shards = list(file_shards(stream(large_file()), Request()))
    assert [type(shard) for shard in shards] == [DelimitedShard] * 2
    sent = pickle.dumps(shards[1])
    assert len(sent) < len(shards[1].records.data) + 5000
    assert pickle.loads(sent).read()[0].texts == shards[1].read()[0].texts
    assert b"".join(pickle.loads(sent).content()) == b"".join(shards[1].content())
