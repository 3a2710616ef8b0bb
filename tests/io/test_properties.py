"""Whatever is done to a file, it is read with a full account or refused with a message."""

import gzip
import json
import lzma
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from mutations import mutated_bytes, mutated_records
from post_files import (
    ISO_TIME,
    cells,
    counts,
    delimited,
    json_lines,
    numbered_posts,
    score_quietly,
    tarred,
    tweet,
    workbook,
    zipped,
)

from scm_spacy import ScmError
from scm_spacy.io import text as text_files
from scm_spacy.io.json import plan as json_plan
from scm_spacy.io.json import records as json_records
from scm_spacy.io.streams import Stream

POSTS = [post | {"text": post["text"] + ' é, "a"\nb'} for post in numbered_posts(6)]
ROWS = [list(POSTS[0]), *(list(post.values()) for post in POSTS)]
REFERENCE = {"type": "retweeted", "id": "9"}
RECORDS = {
    "flat": POSTS[0],
    "twitter 1": tweet(1, "RT", retweeted_status=tweet(2, "a", extended_tweet={"full_text": "b"})),
    "twitter 2": {
        "data": {
            "id": "1",
            "text": "a",
            "geo": {"place_id": "p"},
            "referenced_tweets": [REFERENCE],
        },
        "includes": {"tweets": [{"id": "9", "text": "b"}], "places": [{"id": "p"}]},
    },
    "reddit": {"id": "1", "title": "a", "selftext": "b", "author": "c", "created_utc": 1575296165},
    "bluesky": {"did": "d", "commit": {"rkey": "k", "record": {"text": "a", "langs": ["en"]}}},
    "mastodon": {"id": "1", "content": "<p>a</p>", "account": {"id": "7"}, "created_at": ISO_TIME},
}
TEXT_FILES = {
    "p.csv": delimited(ROWS).encode(),
    "p.tsv": delimited(ROWS, "\t", "\r\n").encode(),
    "p.jsonl": json_lines(POSTS).encode(),
    "p.json": json.dumps(POSTS, indent=1, ensure_ascii=False).encode(),
    "tweets.jsonl": json_lines([RECORDS["twitter 1"]] * 4).encode(),
    "p.txt": "kind é\n\nrude\r\ntea\n".encode() * 3,
}
FILES = TEXT_FILES | {
    "utf16.csv": delimited(ROWS).encode("utf-16"),
    "p.gz": gzip.compress(TEXT_FILES["p.csv"], mtime=0),
    "p.xz": lzma.compress(TEXT_FILES["p.csv"], preset=0),
    "p.zip": zipped({"a.csv": TEXT_FILES["p.csv"], "b.csv": TEXT_FILES["p.csv"]}),
    "p.tar": tarred({"a.csv": TEXT_FILES["p.csv"]})[:2048],
    "p.xlsx": workbook(a=ROWS),
    "p.parquet": pd.DataFrame(POSTS).to_parquet(),
}


def outcome(path, lexicon):
    """The scores, or the message that refused the file."""
    keep = ["text"] if path.suffix == ".txt" else ["text", "author", "day"]
    try:
        scores = score_quietly(path, lexicon=lexicon, keep=keep)
    except ScmError as error:
        assert path.name in str(error)
        return str(error)
    account = counts(scores)
    reasons = sum(account["skipped"].values()) + sum(account["rejected"].values())
    assert account["records"] == len(scores) + reasons
    return scores


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(data=st.data())
def test_damaged_files(write, lexicon, name, data):
    content = data.draw(mutated_bytes(st.just(FILES[name])))
    scores = outcome(write(name, content), lexicon)
    if name in ("p.gz", "p.xz", "p.zip") and not isinstance(scores, str):
        assert set(cells(scores, "text")) <= {post["text"] for post in POSTS} or any(
            "cut short" in message for message in scores.attrs["record"]["warnings"]
        )


@pytest.mark.parametrize("source", RECORDS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_mutated_record_is_counted_and_harms_no_other(write, lexicon, source, data):
    good = RECORDS[source]
    records = [good] * 3
    records.insert(data.draw(st.integers(0, 3)), data.draw(mutated_records(st.just(good))))
    expected = cells(outcome(write("p.jsonl", json_lines([good])), lexicon), "words")[0]
    scores = outcome(write("p.jsonl", json_lines(records)), lexicon)
    if isinstance(scores, str):
        assert "could have its text in any of" in scores
    else:
        assert counts(scores)["records"] == 4
        assert cells(scores, "words").count(expected) >= 3


@pytest.mark.parametrize("name", TEXT_FILES)
@settings(max_examples=40)
@given(data=st.data(), size=st.integers(3, 300), most_lines=st.integers(1, 4))
def test_nothing_depends_on_where_blocks_end(write, lexicon, name, data, size, most_lines):
    whole = TEXT_FILES[name]
    # JSON's layout is learnt from the start of the first block: here from one sound record.
    start = whole.find(b"}\n" if name.endswith("l") else b"},") + 2 if ".json" in name else 0
    path = write(name, whole[:start] + data.draw(mutated_bytes(st.just(whole[start:]))))
    read = Stream.read

    @patch.object(json_plan, "_SAMPLE_BYTES", 0)
    def result():
        scores = outcome(path, lexicon)
        if isinstance(scores, str):
            return None
        run = scores.attrs["record"]
        return scores.to_csv(), run["counts"], run["first_rejects"], set(run["warnings"])

    expected = result()
    with (
        patch.object(Stream, "read", lambda stream, asked: read(stream, min(asked, size))),
        patch.object(text_files, "_MAX_BLOCK_LINES", most_lines),
        patch.object(json_records, "BATCH_ROWS", most_lines),
    ):
        assert result() == expected


CELLS = st.text(st.sampled_from('ab ,;|\t"\né'), max_size=8).map(lambda text: f"a{text}")


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;|\t"))
def test_what_the_csv_module_writes_is_read_back(write, lexicon, rows, separator):
    # Lines that each have a row's tabs are taken for rows of TSV with no quoting.
    assume(separator != "\t" or not any({"\t", "\n"} <= set("".join(row)) for row in rows))
    path = write("p.csv", delimited([("id", "text"), *rows], separator))
    scores = score_quietly(path, lexicon=lexicon, keep="text")
    assert cells(scores, "id", "text") == list(map(list, rows))
