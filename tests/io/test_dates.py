import pytest
from post_files import cells, delimited, faults, json_lines

from scm_spacy import ScmError, ScmWarning


def table(*dates):
    return delimited([["created_at", "text"], *([date, "kind"] for date in dates)])


@pytest.mark.parametrize(
    "spelling",
    [
        "2015-02-24T11:35:00Z",
        "2015-02-24T11:35:00.250Z",
        "2015-02-24 11:35",
        "2015-02-24T12:35:00+01:00",
        "2015-02-24 03:35:00 -0800",
        "2015-02-24 11:35:00 UTC",
        "2015-02-24 06:35:00 EST",
        "2015/02/24 11:35",
        "20150224113500",
        "Tue Feb 24 11:35:00 +0000 2015",
        "Tue, 24 Feb 2015 11:35:00 GMT",
        "Tue Feb 24 2015 13:35:00 GMT+0200",
        "February 24, 2015 11:35 AM",
        "24-Feb-15 11:35",
        "24-02-2015 11:35",
        "24-02-2015T11:35",
        "24.02.2015, 11:35",
        "Tuesday, 24/02/2015 11:35",
        "2/24/15 11:35 AM",
        "1424777700",
        "1424777700.5",
        "1424777700000",
        "1424777700000000",
        "42059.4826388889",
        "42059,4826388889",
    ],
)
def test_usual_spellings(read, spelling):
    assert cells(read("p.csv", table(spelling), "date"), "date") == ["2015-02-24T11:35:00Z"]


@pytest.mark.parametrize(
    "spelling",
    [
        "yesterday",
        "2015",
        "2015-02",
        "Feb 24",
        "11:35",
        "2015-02-30",
        "2015-13-01",
        "99/01/2015",
        "11:35 01/02/2015 UTC",
        "2015-02-24 11:35 XYZ",
        "1.42E+09",
    ],
)
def test_what_is_not_a_whole_date_is_rejected_and_never_guessed(read, spelling):
    with pytest.warns(ScmWarning, match="not a whole date"):
        scores = read("p.csv", table(spelling, "02/24/2015"), "day")
    assert cells(scores, "id", "day") == [["2", "2015-02-24"]]
    assert faults(scores) == [(2, "bad_date")]


def test_dates_are_left_alone_unless_needed(read):
    assert cells(read("p.csv", table("yesterday"), "created_at"), "created_at") == ["yesterday"]


def test_a_post_with_no_date_keeps_its_row(read):
    assert cells(read("p.csv", table("", "NA", "2015-02-24"), "year"), "year") == [
        None,
        None,
        "2015",
    ]


@pytest.mark.parametrize("date", ["01/02/2015", "Sun 01/02/2015"])
def test_day_or_month_first_must_be_told(read, date):
    with pytest.raises(ScmError, match=f"p.csv, line 2: .*{date}.*--date-order"):
        read("p.csv", table(date), "day")
    assert cells(read("p.csv", table(date), "day", date_order="dmy"), "day") == ["2015-02-01"]
    assert cells(read("p.csv", table(date), "day", date_order="mdy"), "day") == ["2015-01-02"]


@pytest.mark.parametrize(("last", "first"), [("24/02/2015", "2015-02"), ("02/24/2015", "2015-01")])
@pytest.mark.parametrize("name", ["p.csv", "p.jsonl"])
def test_a_date_in_a_later_shard_shows_the_order(read, name, last, first):
    dates = ["01/02/2015"] * 40_000 + [last]
    content = (
        table(*dates) if name == "p.csv" else json_lines({"date": d, "text": "a"} for d in dates)
    )
    assert cells(read(name, content, "month"), "month") == [first] * 40_000 + ["2015-02"]


def test_mixed_orders_stop_the_run(read):
    with pytest.raises(ScmError, match=r"line 3: .* is mdy, but .* dmy"):
        read("p.csv", table("24/02/2015", "02/24/2015"), "day")


def test_calendar_units_are_in_utc_and_weeks_are_iso(read):
    units = ("year", "month", "week", "day")
    scores = read("p.csv", table("2020-12-31T23:30:00-02:00"), *units)
    assert cells(scores, *units) == [["2021", "2021-01", "2020-W53", "2021-01-01"]]


@pytest.mark.parametrize("number", ["20180105", "20180105093000", "1515144600", "43105"])
def test_a_whole_number_saved_as_a_float_is_the_same_date(read, number):
    scores = read("p.csv", f"date;text\n{number};a\n{number}.0;b\n{number},00;c\n", "day")
    assert cells(scores, "day") == ["2018-01-05"] * 3


def test_a_cell_that_is_no_date_stays_out_of_the_record(read):
    with pytest.warns(ScmWarning, match="not a whole date"):
        scores = read("p.csv", "date,text\n2018-01-05,a\nann has flu,b\n2018-01-06,c\n", "day")
    assert "flu" not in str(scores.attrs["record"])
