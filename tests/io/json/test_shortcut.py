"""The compiled reader of JSON lines gives what the real parser and `json.loads` give.

It has no bounds checks. After changing it, also run this file with NUMBA_BOUNDSCHECK=1 and an
empty NUMBA_CACHE_DIR.
"""

import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import JSON_VALUES, TEXTS, mutated_bytes, mutated_records
from post_files import json_lines, tweet

from scm_spacy import ScmError
from scm_spacy.io.cells import without_surrogates
from scm_spacy.io.json import shard as json_shard
from scm_spacy.io.json import spans as json_spans
from scm_spacy.io.json.files import json_shards
from scm_spacy.io.json.shortcut import Shortcut
from scm_spacy.io.json.spans import Spans
from scm_spacy.io.layout import FIELDS, Request
from scm_spacy.io.streams import Stream
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import Block

FLAT = {"id": 1, "text": "kind é", "author": "ann", "meta": {"lang": "en", "n": [1.5, None]}}
LONG = tweet(2, "kind…", truncated=True, extended_tweet={"full_text": "kind 😀 tea"})
TWEETS = [
    tweet(1, "kind", place={"full_name": "Lima", "country_code": "PE"}, in_reply_to_status_id=5),
    LONG,
    tweet(3, "RT @bo: ki…", retweeted_status=LONG),
    tweet(4, None, full_text="rude"),
]
SOURCES = {
    "flat": ([FLAT], Request(optional=("author",), carried={"meta.lang": "--keep"})),
    "twitter": (TWEETS, Request(optional=tuple(FIELDS))),
    "twitter with a path": (TWEETS, Request(carried={"user.screen_name": "--keep"})),
}
STYLES = st.sampled_from([{}, {"ensure_ascii": False}, {"separators": (" ,\t", "\r: ")}])


def encoded(records):
    return st.builds(
        lambda record, style: json.dumps(record, **style).encode(errors="surrogatepass"),
        records,
        STYLES,
    )


def shard_of(source, lines):
    records, request = SOURCES[source]
    (shard,) = json_shards(Stream("p.jsonl", [json_lines(records).encode()]), request, None)
    data = b"".join(line + b"\n" for line in lines)
    return replace(shard, block=Block(1, data.count(b"\n"), data, Tally()))


def reading(shard):
    try:
        read = shard.to_columns()
    except ScmError as error:
        return str(error)
    fields = {name: read.field(name).to_pylist() for name in read.layout.fields}
    for flag in fields.keys() & {"retweet", "cut_short"}:
        fields[flag] = [cell == "true" for cell in fields[flag]]
    carried = [read.columns[name].to_pylist() for name in read.layout.carried.values()]
    return read.lines.tolist(), fields, carried, read.tally


def lines_of(source):
    records = st.sampled_from(SOURCES[source][0])
    lines = encoded(records | mutated_records(records))
    # Bad UTF-8 in a value that is not asked for goes unseen by one reader, and harms nothing.
    either = (lines | mutated_bytes(lines)).map(lambda line: line.decode(errors="ignore").encode())
    return st.lists(either, min_size=1, max_size=6)


@pytest.mark.parametrize("source", SOURCES)
@settings(max_examples=250)
@given(data=st.data())
def test_it_equals_the_real_parser(source, data):
    shard = shard_of(source, data.draw(lines_of(source)))
    quick = reading(shard)
    with patch.object(json_shard, "read_ordinary", lambda *_: Shortcut(np.empty(0, int), {})):
        assert quick == reading(shard)


@pytest.mark.parametrize("source", SOURCES)
def test_it_takes_every_ordinary_line(source):
    records = SOURCES[source][0]
    shard = shard_of(source, json_lines(records).encode().splitlines())
    assert shard._parse()[1].taken.tolist() == list(range(len(records)))


def test_bad_bytes_in_one_line_do_not_change_how_another_is_read():
    unused, used = b'{"text": "kind", "x": "\xff"}', b'{"text": "\xff"}'
    assert reading(shard_of("flat", [unused]))[0] == [1]
    lines, _, _, tally = reading(shard_of("flat", [unused, used]))
    assert (lines, [reject.reason for reject in tally.rejects]) == ([1], ["bad_encoding"])


@settings(max_examples=300)
@given(st.lists(st.tuples(TEXTS, st.integers(), JSON_VALUES), min_size=1, max_size=4), STYLES)
def test_values_equal_those_of_json_loads(rows, style):
    records = [{"x": other, "text": text, "a": {"n": number}} for text, number, other in rows]
    data = "".join(json.dumps(record, **style) + "\n" for record in records)
    data = data.encode(errors="backslashreplace")
    spans, every = Spans(data, len(rows), [("text",), ("a", "n")]), np.arange(len(rows))
    loaded = [json.loads(line) for line in data.split(b"\n")[:-1]]
    assert spans.is_valid.all()
    assert spans.first([("text",)], every).to_pylist() == [
        without_surrogates(record["text"]) for record in loaded
    ]
    assert spans.first([("a", "n")], every).to_pylist() == [str(r["a"]["n"]) for r in loaded]


PIECES = ["{", "}", "[", "]", ",", ":", '"', '"a"', '"a":', "\\", "\\u", "\\ud83d", " ", "null"]
PIECES += ["true", "tru", "0", "1", "-", ".", "e", "E+", "x"]


@settings(max_examples=500)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6), min_size=1, max_size=20))
def test_only_what_json_loads_accepts_is_sound(middles):
    lines = ['{"k":' + "".join(middle) + end for middle in middles for end in ("}", "]}", "")]
    spans = Spans("".join(f"{line}\n" for line in lines).encode(), len(lines), [("z",)])

    def loads(line):
        try:
            return isinstance(json.loads(line), dict)
        except ValueError:
            return False

    # A key with an escape is left to the careful reader, valid or not.
    for line, sound in zip(lines, spans.is_valid, strict=True):
        assert sound == loads(line) or (not sound and '":' in line.partition("\\")[2])


def test_every_cut_of_a_line_is_unsound_and_reads_nothing_past_it():
    line = json.dumps(LONG | {"n": -1.5e-30}).encode()
    for end in range(len(line) + 1):
        spans = Spans(line[:end] + b"\n", 1, [("extended_tweet", "full_text")])
        assert (spans.is_valid[0], spans.bounds[1]) == (end == len(line), end + 1)


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_nesting_never_overruns_the_stack(opening):
    depths = range(json_spans.MAX_NESTING - 3, json_spans.MAX_NESTING + 3)
    closing = "]" if opening == "[" else "}"
    data = "".join('{"a":' + opening * (n - 1) + "1" + closing * (n - 1) + "}\n" for n in depths)
    assert Spans(data.encode(), 6, [("a",)]).is_valid.tolist() == [True] * 3 + [False] * 3
