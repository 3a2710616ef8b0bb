import bz2
import gzip
import lzma
import zipfile

import pandas as pd
import pytest
from post_files import (
    cells,
    counts,
    json_lines,
    numbered_posts,
    score_quietly,
    tarred,
    tweet,
    workbook,
    zipped,
)

from scm_spacy import ScmError, ScmWarning
from scm_spacy.io.streams import MAX_DEPTH, zstd

COUNT = 6000
POSTS = json_lines(numbered_posts(COUNT)).encode()
IDS = [str(i) for i in range(COUNT)]
HALVES = POSTS[: POSTS.index(b'{"id": "3000"')], POSTS[POSTS.index(b'{"id": "3000"') :]
PACKERS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
    "zip": lambda data: zipped({"a/p.jsonl": data}),
    "stored zip": lambda data: zipped({"p.jsonl": data}, zipfile.ZIP_STORED),
    "tar": lambda data: tarred({"./a/p.jsonl": data}),
    "tar of gz": lambda data: tarred({"p.json.gz": gzip.compress(data)}),
    "gz of tar": lambda data: gzip.compress(tarred({"p.jsonl": data})),
    "zip of zip": lambda data: zipped({"inner.zip": zipped({"p.jsonl": data})}),
}


@pytest.mark.parametrize("kind", PACKERS)
def test_packing_is_recognised_by_content(read, kind):
    assert cells(read("dump", PACKERS[kind](POSTS)), "id") == IDS


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_may_be_joined_and_padded(read, kind):
    assert cells(read("dump", b"".join(map(PACKERS[kind], HALVES)) + bytes(8)), "id") == IDS


def test_zstd_with_the_window_of_reddits_archives(read):
    packer = zstd.ZstdCompressor()
    frame = bytearray(packer.compress(POSTS) + packer.flush())
    frame[5] = (31 - 10) << 3  # The window descriptor: 2 GiB, as `zstd --long=31` writes it.
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress(frame)
    assert cells(read("RC.zst", bytes(frame)), "id") == IDS


def test_the_internet_archives_stream(read):
    members = {
        "2019/00.json.bz2": bz2.compress(json_lines([tweet(1, "kind")]).encode()),
        "2022/00.json.gz": gzip.compress(
            b'{"data": {"id": "2", "text": "rude", "author_id": "8"}}'
        ),
    }
    scores = read("stream.tar", tarred(members), "author")
    assert cells(scores, "id", "author", "warmth") == [["1", "70", 1], ["2", "8", -1]]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_of_any_format_are_read_and_the_rest_are_named(read, pack):
    members = {
        "README.md": b"rude",
        "a.csv": b"text\nkind\n",
        "__MACOSX/._a.csv": b"\0\5\26\7",
        "b.xlsx": workbook(a=[["text"], ["rude"]]),
        "c.parquet": pd.DataFrame({"text": ["tea"]}).to_parquet(),
    }
    with pytest.warns(ScmWarning, match="Not read"):
        scores = read("dump", pack(members))
    assert cells(scores, "id", "warmth") == [["1", 1], ["2", -1], ["3", 0]]


@pytest.mark.parametrize("kind", [kind for kind in PACKERS if "zip" not in kind])
def test_a_truncated_archive_gives_its_good_part(write, lexicon, kind):
    data = PACKERS[kind](POSTS)
    path = write("dump", data[: len(data) * 2 // 3])
    scores = score_quietly(path, lexicon=lexicon)
    assert COUNT / 3 < len(scores) < COUNT
    assert cells(scores, "id") == IDS[: len(scores)]
    assert counts(scores)["rejected"] in ({}, {"cut_off": 1})
    assert any("dump is cut short" in message for message in scores.attrs["record"]["warnings"])
    with pytest.raises(ScmError, match=r"cut short|breaks off"):
        score_quietly(path, lexicon=lexicon, strict=True)


def test_half_a_row_is_not_scored(read):
    data = gzip.compress(b"id,text\n1,kind\n2,cold fish\n", compresslevel=0)
    with pytest.warns(ScmWarning, match="cut short"), pytest.warns(ScmWarning, match="unreadable"):
        scores = read("p.csv.gz", data[: data.index(b" fish")])
    assert cells(scores, "id") == ["1"]


def test_a_tar_that_ends_between_members_is_cut_short(read):
    with pytest.warns(ScmWarning, match="cut short"):
        scores = read("p.tar", tarred({"a.txt": b"kind", "b.txt": b"rude"})[:1024])
    assert cells(scores, "warmth") == [1]


@pytest.mark.parametrize("kind", [kind for kind in PACKERS if "zip" in kind])
def test_a_truncated_zip_stops_the_run(read, kind):
    data = PACKERS[kind](POSTS)
    with pytest.raises(ScmError, match=r"dump is cut short or damaged.*zip -FF"):
        read("dump", data[: len(data) * 2 // 3])


def test_a_truncated_zip_is_not_mistaken_for_a_zip_inside_it(read):
    members = {"a.txt": b"kind", "b.zip": zipped({"b.txt": b"rude"}), "c.txt": b"tea"}
    data = zipped(members, zipfile.ZIP_STORED)
    with pytest.raises(ScmError, match=r"p\.zip is cut short"):
        read("p.zip", data[: data.index(b"c.txt")])


def test_a_tar_that_breaks_off_inside_a_zip_gives_the_members_before_it(read):
    data = tarred({"a.txt": b"kind", "b.zip": PACKERS["zip"](POSTS)})
    with pytest.warns(ScmWarning, match="cut short"):
        assert cells(read("p.tar", data[: len(data) // 2]), "warmth") == [1]


def test_a_zip_inside_an_archive_has_a_greatest_size(read, monkeypatch):
    monkeypatch.setattr("scm_spacy.io.streams.MAX_COPY_BYTES", 1000)
    with pytest.raises(ScmError, match=r"inner\.zip cannot be read as a stream.*Unpack it"):
        read("dump", PACKERS["zip of zip"](POSTS))


@pytest.mark.parametrize("kind", ["bz2", "xz"])
def test_damage_at_the_start_of_a_joined_file_is_noticed(read, kind):
    first, second = (bytearray(PACKERS[kind](half)) for half in HALVES)
    second[12] ^= 1
    with pytest.raises(ScmError, match="is damaged"):
        read("dump", bytes(first + second))


@pytest.mark.parametrize("kind", [kind for kind in PACKERS if kind != "tar"])
def test_a_corrupt_archive_stops_the_run(write, lexicon, kind):
    data = bytearray(PACKERS[kind](POSTS))
    data[len(data) // 2] ^= 1
    with pytest.raises(ScmError, match=r"dump.* is damaged"):
        score_quietly(write("dump", bytes(data)), lexicon=lexicon)


def test_a_corrupt_tar_header_does_not_hide_the_members_after_it(read):
    data = bytearray(tarred({"a.txt": b"kind", "b.txt": b"rude"}))
    data[1024] ^= 1
    with pytest.raises(ScmError, match="is damaged"):
        read("p.tar", bytes(data))


def test_packing_has_a_greatest_depth(read):
    data = b"kind"
    for _ in range(MAX_DEPTH):
        data = gzip.compress(data)
    assert cells(read("p.gz", data), "warmth") == [1]
    with pytest.raises(ScmError, match="levels deep"):
        read("p.gz", gzip.compress(data))
