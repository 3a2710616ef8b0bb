"""The portions of a text give the shards that reading it from the top gives."""

import io
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from scm_spacy.corpus.cluster import division
from scm_spacy.corpus.cluster.division import TextDivision
from scm_spacy.io import text
from scm_spacy.io.streams import Stream
from scm_spacy.io.tables import delimited_shards
from scm_spacy.io.tables.delimited import sniff

SIZE = 32
PARTS = ["\n", "\n", "\n", ",", '"', '""', "kind", "é", '\n1,"a\nb,c"\n', "x" * 70, "y" * 300]
TEXTS = st.lists(st.sampled_from(PARTS), min_size=20, max_size=120).map("".join)


def whole_and_divided(data, step, cuts, shard, spans):
    @contextmanager
    def open_at(offset):
        yield Stream("p", io.BytesIO(data[offset:]).read)

    own = TextDivision(0, True, step, cuts, shard, [])
    with (
        patch.object(division, "_RUN_UP_BYTES", 10),
        patch.object(text, "MAX_RECORD_BYTES", 250),
        patch.object(text, "_MAX_BLOCK_LINES", 3),
        patch.object(delimited_shards, "MAX_RECORD_BYTES", 250),
    ):
        guesses = [
            (end, own.survey(open_at, start, end, sure=False))
            for start, end in own.spans(len(data), spans * step)
        ]
        divided = []
        for portion in own.portions(len(data), guesses, partial(own.survey, open_at, sure=True)):
            with open_at(portion.offset) as stream:
                divided += portion.shards(stream)
        with open_at(0) as stream:
            return [shard(one.records) for one in cuts(stream, 0, 1)], divided


@settings(max_examples=150)
@given(TEXTS, st.integers(1, 4))
def test_lines(content, spans):
    cuts = partial(division._lines, SIZE)
    whole, divided = whole_and_divided(content.encode(), text.stride(SIZE), cuts, repr, spans)
    assert divided == whole


@settings(max_examples=150)
@given(TEXTS, st.integers(1, 4))
def test_records(content, spans):
    def described(records):
        return records.data.tobytes(), records.lines.tolist(), records.tally

    data = f"id,text\n{content}".encode()
    cuts = partial(division._records, sniff(Stream("p.csv", [b"id,text\n"]), ["text"]))
    with patch.object(division, "cut", partial(delimited_shards.cut, size=SIZE)):
        whole, divided = whole_and_divided(data, SIZE, cuts, described, spans)
    assert divided == whole
