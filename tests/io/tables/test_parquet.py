"""Partitions, footers and nested columns."""

import datetime
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from post_files import cells, zipped

from scm_spacy import ScmError


def test_folders_of_partitions_give_their_columns(score, read, tmp_path):
    rows = {
        "text": ["kind", "rude", "tea"],
        "country": ["Côte d'Ivoire", "NA", None],
        "site": ["a/b=c", "01", "50%"],
    }
    pq.write_to_dataset(pa.table(rows), tmp_path / "x=1" / "posts", ["country", "site"])
    files = {str(p.relative_to(tmp_path)): p.read_bytes() for p in tmp_path.rglob("*.parquet")}
    expected = list(map(list, zip(*rows.values(), strict=True)))
    assert cells(score(tmp_path / "x=1", keep=list(rows)), *rows) == expected
    assert sorted(cells(read("p.zip", zipped(files), *rows), *rows)) == expected
    with pytest.raises(ScmError, match="no column 'x'"):
        score(tmp_path / "x=1", keep="x")


def test_a_files_own_column_comes_before_its_folder(read):
    data = pd.DataFrame({"text": ["kind"], "Country": ["Peru"]}).to_parquet()
    assert cells(read("country=PE/p.parquet", data, "country"), "country") == ["Peru"]


def with_no_rows_in_footer(places):
    """In Thrift's compact form, a count of 37 that follows the field before it is 16 4A."""
    file = io.BytesIO()
    pq.write_table(pa.table({"text": ["kind"] * 37}), file)
    data = file.getvalue()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    pieces = data[start:].split(b"\x16\x4a")
    assert len(pieces) == 4  # The file's rows, the column's values, and the row group's rows.
    counts = [b"\x16\x00" if i in places else b"\x16\x4a" for i in range(3)]
    return data[:start] + b"".join(map(bytes.__add__, pieces, [*counts, b""]))


def test_a_footer_that_says_no_rows(read):
    data = with_no_rows_in_footer({0})
    assert pq.read_metadata(io.BytesIO(data)).num_rows == 0
    assert cells(read("p.parquet", data), "warmth") == [1] * 37


@pytest.mark.parametrize("places", [{2}, {0, 2}])
def test_rows_are_not_lost_to_a_row_group_that_says_it_has_none(read, places):
    with pytest.raises(ScmError, match="counts of rows disagree"):
        read("p.parquet", with_no_rows_in_footer(places))


@pytest.mark.parametrize(
    "column",
    [
        pa.array([["kind", "tea"]]),
        pa.array([["kind"]], pa.large_list(pa.string())),
        pa.array([[{"role": "user", "content": "kind"}]]),
        pa.array([[("en", "kind")]], pa.map_(pa.string(), pa.string())),
    ],
)
def test_a_text_that_is_a_list_is_refused(read, score, column):
    table, file = pa.table({"said": column, "text": ["rude"]}), io.BytesIO()
    pq.write_table(table, file)
    assert cells(read("p.parquet", file.getvalue(), "said"), "warmth") == [-1]
    with pytest.raises(ScmError, match="'said' holds lists or objects"):
        read("p.parquet", file.getvalue(), text_column="said")
    with pytest.raises(ScmError, match="'said' holds lists or objects"):
        score(table.to_pandas(types_mapper=pd.ArrowDtype), text_column="said")


@pytest.mark.parametrize("cell", [["kind"], ("kind",), {"en": "kind"}, np.array(["kind"])])
def test_one_list_among_the_texts_of_a_series_is_refused(score, cell):
    with pytest.raises(ScmError, match="holds lists or objects"):
        score(pd.Series(["tea", None, cell], dtype=object))


def test_a_small_file_with_a_huge_row_is_refused(read):
    data = pd.DataFrame({"text": ["a" * (33 << 20)]}).to_parquet(compression="zstd")
    with pytest.raises(ScmError, match="a row over the limit of 32 MiB"):
        read("p.parquet", data)


def test_parquet_types(score, tmp_path):
    moment = datetime.datetime(2020, 1, 31, 23, 30, tzinfo=datetime.UTC)
    columns = {
        "id": pa.array([1300000000000000001, None]),
        "text": pa.array(["kind", None]).dictionary_encode(),
        "user": pa.array([{"id": 7}, None]),
        "created_at": pa.array([moment, None], pa.timestamp("ns", "Asia/Tokyo")),
    }
    pq.write_table(pa.table(columns), tmp_path / "p.parquet")
    scores = score(tmp_path / "p.parquet", keep=["author", "date"])
    assert cells(scores, "id", "author", "date", "warmth") == [
        ["1300000000000000001", "7", "2020-01-31T23:30:00Z", 1],
        [None] * 4,
    ]


def test_a_parquet_page_that_fails_its_checksum_stops_the_run(score, tmp_path):
    path = tmp_path / "p.parquet"
    pq.write_table(pa.table({"text": ["kind"]}), path, compression=None, write_page_checksum=True)
    assert cells(score(path), "warmth") == [1]
    path.write_bytes(path.read_bytes().replace(b"kind", b"rude", 1))
    with pytest.raises(ScmError, match="damaged or incomplete Parquet"):
        score(path)


def test_a_far_date_from_spark_keeps_its_year(score, tmp_path):
    table = pa.table({"text": ["kind"], "date": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, tmp_path / "p.parquet", use_deprecated_int96_timestamps=True)
    assert cells(score(tmp_path / "p.parquet", keep="year"), "year") == ["9999"]


def test_binary_ids_stay_distinct(score, tmp_path):
    table = pa.table({"id": [b"\xfe1", b"\xff1", b"\xff1"], "text": [b"kind\xfftea"] * 3})
    pq.write_table(table, tmp_path / "p.parquet")
    assert cells(score(tmp_path / "p.parquet", drop_duplicate_ids=True), "words") == [2, 2]
