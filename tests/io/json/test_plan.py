"""A JSON record is read alike wherever in the file its keys first appear."""

import gzip
import io
import json
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from post_files import ISO_TIME, cells, json_lines, tweet

import scm_spacy
from scm_spacy import ScmError
from scm_spacy.io.json import files as json_files
from scm_spacy.io.json import plan as json_plan
from scm_spacy.io.json.files import json_shards
from scm_spacy.io.layout import Request
from scm_spacy.io.streams import Stream
from scm_spacy.io.tally import Tally
from scm_spacy.io.text import Block

PLAIN = {"text": "kind nurse", "padding": "x" * 900}
#: More than the first shard holds.
EARLY = json_lines([PLAIN] * 5000)


@pytest.mark.parametrize(
    ("late", "name", "value"),
    [
        ({"group": "a"}, "group", "a"),
        ({"meta": {"Wave": 2}}, "meta.wave", "2"),
        ({"week": 3}, "column:week", "3"),
        ({"país": "Perú"}, "país", "Perú"),
        ({"Screen Name": "bo"}, "author", "bo"),
        ({"created_at": ISO_TIME}, "year", "2019"),
        ({"full_text": "rude nurse"}, "text", "rude nurse"),
    ],
)
def test_a_key_after_the_first_shard_is_kept(read, late, name, value):
    scores = read("p.jsonl", EARLY + json_lines([PLAIN | late]), name)
    assert cells(scores, name)[-2:] == ["kind nurse" if name == "text" else None, value]


def test_a_late_id_and_mark_of_a_retweet(read):
    late = [PLAIN | {"tweet_id": "a"}, PLAIN | {"tweet_id": "b", "is_retweet": True}]
    scores = read("p.jsonl", EARLY + json_lines(late), drop_retweets=True)
    assert (len(scores), cells(scores, "id")[-1]) == (5001, "a")


def test_a_study_with_late_authors_in_a_compressed_pipe(lexicon, write, monkeypatch):
    late = json_lines(
        {"text": f"{('rude', 'honest')[i % 2]} nurse {i}", "user": {"id": i % 4}}
        for i in range(400)
    )
    options = {"targets": "nurse", "lexicon": lexicon}
    piped = io.BytesIO(gzip.compress((EARLY + late).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    with pytest.warns(scm_spacy.ScmWarning):
        first = scm_spacy.coterms(write("p.jsonl", late + EARLY), **options)
        last = scm_spacy.coterms("-", **options)
    pd.testing.assert_frame_equal(first, last)
    assert first.attrs["record"]["warnings"] == last.attrs["record"]["warnings"]


def test_a_key_that_never_comes_stops_the_run(read):
    with pytest.raises(ScmError, match=r"no column 'grop' for --keep.*'text', 'padding'\."):
        read("p.jsonl", EARLY, "grop")


@pytest.mark.parametrize("early", ["", EARLY], ids=["at once", "late"])
def test_a_second_key_for_the_text_stops_the_run(read, early):
    with pytest.raises(ScmError, match="text in any of 'text', 'content'"):
        read("p.jsonl", early + json_lines([PLAIN, {"content": "rude"}]))


def test_a_late_key_for_what_was_derived_stops_the_run(read):
    early = json_lines([PLAIN | {"language": "en"}] * 5000)
    with pytest.raises(ScmError, match=r"first comes after line .* gives 'lang' another meaning"):
        read("p.jsonl", early + json_lines([PLAIN | {"lang": "de"}]), "lang")


def test_a_null_under_the_best_key_does_not_bring_in_the_next(read):
    records = [{"text": "kind", "id": None, "post_id": 5}, {"text": "rude", "id": 2, "post_id": 5}]
    assert cells(read("p.jsonl", json_lines(records)), "id") == [None, "2"]


PARTS = [
    {"id": 1},
    {"_id": "m"},
    {"post_id": 3},
    {"author": "ann"},
    {"Author": "Ann"},
    {"author": {"name": "cy"}},
    {"user": {"id": 7}},
    {"user": {"screen_name": "bo"}},
    {"user_id": 1.5},
    {"is_retweet": True},
    {"retweeted_status": {"id": 4, "text": "whole"}},
    {"extended_tweet": {"full_text": "longer"}},
    {"group": "a"},
    {"a": {"b": "c"}},
    {"lang": "en"},
    {"n": float("nan")},
]
BASES = {
    "flat": {"text": "kind"},
    "twitter": {"text": "kind", "edit_history_tweet_ids": ["1"]},
    "mastodon": {"content": "kind", "account": {}},
}


def readings(lines, wrap):
    """What is read of each record, when each is a shard of its own."""
    request = Request(optional=("author", "language"), carried={"group": "--by", "a.b": "--by"})
    chunks = [wrap(line).encode() + b"\n" for line in lines]
    with pytest.MonkeyPatch.context() as patch:
        parts = [Block(i + 1, 1, chunk, Tally()) for i, chunk in enumerate(chunks)]
        patch.setattr(json_files, "_record_blocks", lambda _: iter(parts))
        patch.setattr(json_plan, "_SAMPLE_BYTES", 0)
        shards = list(json_shards(Stream("p.jsonl", chunks), request, None))
    for shard in shards:
        posts, tally = shard.read()
        assert not tally.rejects
        columns = {"text": posts.texts, **posts.fields, **posts.carried}
        values = {name: column[0].as_py() for name, column in columns.items()}
        yield {name: value for name, value in values.items() if value}, posts.flags.tolist()


@pytest.mark.parametrize(
    ("base", "wrap"), [*((base, str) for base in BASES), ("flat", '{{"posts": [{}]}}'.format)]
)
@settings(max_examples=25)
@given(data=st.data())
def test_the_order_of_records_changes_nothing(base, wrap, data):
    # A flat record with a tweet's keys is a tweet, so it would decide the file's kind if first.
    usable = [part for part in PARTS if base == "twitter" or "text" not in str(part)]
    extras = data.draw(st.lists(st.lists(st.sampled_from(usable), max_size=4), max_size=5))
    extras.append([{"group": "b", "a": {"b": "d"}}])
    merged = [{key: value for part in parts for key, value in part.items()} for parts in extras]
    lines = [json.dumps(BASES[base] | more) for more in merged]
    assert list(readings(lines, wrap)) == list(readings(lines[::-1], wrap))[::-1]


def test_a_tweet_among_flat_records_gives_its_author():
    late = tweet(2, "RT @bo: ru…", retweeted_status=tweet(1, "rude"))
    lines = [json.dumps({"text": "kind", "group": "a", "a": {"b": 1}}), json.dumps(late)]
    assert list(readings(lines, str))[1] == (
        {"text": "rude", "id": "2", "author": "70", "language": "en"},
        [2],
    )
