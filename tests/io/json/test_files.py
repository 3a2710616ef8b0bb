"""JSON that comes from no platform."""

import json

import pandas as pd
import pytest
from post_files import ISO_TIME, cells, counts, faults, json_lines, tweet

from scm_spacy import ScmError, ScmWarning

POSTS = [
    {"id": 1300000000000000001, "author": "ann", "date": ISO_TIME, "text": "kind café"},
    {"id": "2", "author": "bo", "date": ISO_TIME, "text": 'a "rude"\n[{tea}]'},
]
LINES = json_lines(POSTS)
FORMS = {
    "lines": LINES,
    "no last line feed": LINES.rstrip(),
    "blank lines": "\n" + LINES.replace("}\n", "}\r\n \n"),
    "commas after lines": LINES.replace("}\n", "},\n"),
    "no line feeds": LINES.replace("}\n", "}"),
    "array": json.dumps(POSTS),
    "indented array": json.dumps(POSTS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(post, indent=2) for post in POSTS),
    "arrays on lines": json_lines([post] for post in POSTS),
    "wrapped": json.dumps({"count": 2, "posts": POSTS}, indent=2),
    "wrapped as Twitter does": json.dumps({"data": POSTS}),
    "wrapped, with users": json.dumps({"data": [post | {"user": "x"} for post in POSTS]}),
    "joined, with marks": "".join(f"\ufeff{json.dumps(post)}\n" for post in POSTS),
    "utf-16": LINES.encode("utf-16"),
    "with a notice": LINES + '{"limit": {"track": 1}}\n',
    "with an empty list": json_lines(post | {"tweet": {}, "statuses": []} for post in POSTS),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["posts.json", "posts"])
def test_every_form_reads_alike(read, name, form):
    scores = read(name, FORMS[form], "author", "day", "text")
    assert cells(scores, "id", "author", "day", "text") == [
        ["1300000000000000001", "ann", "2019-12-02", "kind café"],
        ["2", "bo", "2019-12-02", 'a "rude"\n[{tea}]'],
    ]


def test_nested_keys_are_columns(read):
    content = json_lines([{"a": {"b": "kind", "n": 1.5, "tags": ["x"], "ok": True}}])
    scores = read("p.jsonl", content, "a.n", "a.tags", "a.ok", text_column="a.b")
    assert cells(scores, "a.n", "a.tags", "a.ok", "warmth") == [["1.5", '["x"]', "true", 1]]


def test_a_post_with_no_text_keeps_its_row(read):
    records = [{"text": "kind"}, {"text": None}, {"text": ""}, {"tweet": []}, {"text": "!!!"}]
    scores = read("p.jsonl", json_lines(records), text_column="text")
    assert cells(scores, "warmth") == [1, None, None, None, None]
    assert counts(scores)["among_posts"]["no_text"] == 3


def test_what_python_writes_is_read_though_json_forbids_it(read):
    scores = read("p.jsonl", '{"text": "kind \\ud83d", "n": NaN}\n{"text": NaN}\n', "text")
    assert cells(scores, "text") == ["kind \ufffd", None]


def test_an_array_may_hold_it_too(read):
    """The streaming parsers get these wrong, which is why none is used."""
    content = r'[{"text": "kind \ud83d\u2019", "n": NaN}, {"text": "\ude00 rude"}]'
    assert cells(read("p.json", content, "text"), "text") == ["kind \ufffd’", "\ufffd rude"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"text": "ki', "bad_json"),
        ('{"text": "kind"} and more', "bad_json"),
        ("12", "wrong_shape"),
        ('{"text": ["kind"]}', "wrong_shape"),
        ('{"text": {"en": "kind"}}', "wrong_shape"),
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_costs_only_itself(read, line, reason, place):
    lines = ['{"text": "kind"}', '{"text": "rude"}']
    lines.insert(place, line)
    with pytest.warns(ScmWarning, match="1 unreadable record"):
        scores = read("p.jsonl", "\n".join(lines))
    assert cells(scores, "warmth") == [1, -1]
    assert cells(scores, "id") == [str(i + 1) for i in range(3) if i != place]
    assert faults(scores) == [(place + 1, reason)]


def test_a_broken_record_in_an_indented_array_costs_only_itself(read):
    content = json.dumps([{"text": text} for text in ("kind", "BAD", "rude" + " " * 20)], indent=2)
    with pytest.warns(ScmWarning, match="line 5"):
        scores = read("p.json", content.replace('"BAD"', "oops"))
    assert cells(scores, "id", "warmth") == [["1", 1], ["3", -1]]


def test_a_stray_brace_does_not_cost_the_rest_of_an_array(read):
    records = [{"text": text, "id": text} for text in ("kind", "BAD", "rude", "tea" + " " * 20)]
    records[:1] *= 3
    content = json.dumps(records, indent=2).replace('"BAD",', '"cold"},')
    with pytest.warns(ScmWarning, match="unreadable"):
        scores = read("p.json", content)
    assert cells(scores, "warmth") == [1, 1, 1, -1, -1, 0]
    assert faults(scores) == [(16, "wrong_shape"), (16, "bad_json")]


def test_an_array_that_breaks_off_gives_its_whole_records(read):
    with pytest.warns(ScmWarning, match="cut short"), pytest.warns(ScmWarning, match="unreadable"):
        scores = read("p.json", '[{"text": "kind"},\n{"text": "rude"},\n{"text": "te')
    assert cells(scores, "warmth") == [1, -1]
    assert faults(scores) == [(3, "cut_off")]


def test_a_late_tweet_among_flat_records_gives_its_full_text(read):
    late = tweet(2, "RT @bo: ru…", retweeted_status=tweet(1, "rude"))
    scores = read("p.jsonl", json_lines([{"text": "kind"}] * 5000 + [late]))
    assert cells(scores, "warmth")[-2:] == [1, -1]
    assert counts(scores)["among_posts"]["retweets"] == 1


def test_a_scraper_that_borrows_twitters_keys(read):
    record = {"id_str": "1", "user": {"id": 7}, "rawContent": "kind", "share": 0.5}
    assert cells(read("p.jsonl", json_lines([record]), "share"), "share", "warmth") == [["0.5", 1]]


def test_printed_python_dicts_are_not_scored_as_text(read):
    with pytest.raises(ScmError, match="not valid JSON"):
        read("p.txt", "{'text': 'kind', 'user': 'rude'}\n" * 3)


FRAME = pd.DataFrame(
    {
        "id": [7, 8, 9],
        "author": ["ann", None, "bo"],
        "date": pd.to_datetime(["2019-12-02"] * 3),
        "text": ["kind", "rude", None],
    }
)
TABLES = {
    orient: FRAME.to_json(orient=orient, date_format="iso")
    for orient in ("columns", "index", "split", "table", "records")
} | {
    "indented": FRAME.to_json(indent=2, date_format="iso"),
    "with a named index": FRAME.set_axis(["x", "y", "z"]).to_json(date_format="iso"),
    "by name": FRAME.set_axis(["x", "y", "z"]).to_json(orient="index", date_format="iso"),
    "split with no index": FRAME.to_json(orient="split", index=False, date_format="iso"),
    "lists": json.dumps(FRAME.to_dict("list"), default=str),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_that_pandas_saved(read, form):
    scores = read("p.json", TABLES[form], "author", "day")
    assert cells(scores, "id", "author", "day", "warmth") == [
        ["7", "ann", "2019-12-02", 1],
        ["8", None, "2019-12-02", -1],
        ["9", "bo", "2019-12-02", None],
    ]


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_a_table_with_an_unusual_text_column_lists_its_true_columns(read, orient):
    content = pd.DataFrame({"n": [1, 2], "said": ["kind", "rude"]}).to_json(orient=orient)
    with pytest.raises(ScmError, match=r"'index', 'n', 'said'\. Name the column"):
        read("p.json", content)
    assert cells(read("p.json", content, text_column="said"), "warmth") == [1, -1]


def test_a_series_and_a_table_of_many_shards(read):
    texts = pd.Series(["kind", "rude"] * 10_000)
    assert cells(read("p.json", texts.to_json()), "warmth") == [1, -1] * 10_000


def test_rows_with_no_names_are_refused_with_a_cure(read):
    with pytest.raises(ScmError, match='orient="records"'):
        read("p.json", FRAME.to_json(orient="values", date_format="iso"))


@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_one_post_whose_text_is_a_list_is_no_table(read, name):
    with pytest.raises(ScmError, match="the text is a list"):
        read(name, '{"id": 1, "text": ["kind", "rude"]}\n')


def test_the_posts_are_found_among_several_lists(read):
    whole = {"people": [{"name": "ann"}], "posts": [{"text": "kind"}, {"text": "rude"}], "n": 2}
    assert cells(read("p.json", json.dumps(whole)), "warmth") == [1, -1]
    with pytest.raises(ScmError, match=r"several lists.*'posts', 'replies'"):
        read("p.json", json.dumps(whole | {"replies": [{"text": "tea"}]}))


@pytest.mark.parametrize("absent", [{}, []])
def test_what_r_writes_for_an_absent_value_is_none(read, absent):
    records = [
        {"text": "kind", "author": "ann", "retweet": True},
        {"text": "rude", "author": absent, "retweet": absent},
        {"text": absent, "author": "bo", "retweet": absent},
    ]
    scores = read("p.json", json.dumps(records), "user_id", "is_retweet")
    assert cells(scores, "user_id", "is_retweet", "warmth") == [
        ["ann", "true", 1],
        [None, "false", -1],
        ["bo", "false", None],
    ]


@pytest.mark.parametrize(
    "line",
    ['{"text": "secret', '{"text": ["secret"]}', '["secret"]', '{"text": "secret\\q"}', "secret"]
    + [json.dumps(tweet(1, "secret", **{key: ["secret"]})) for key in ("user", "lang")],
)
def test_a_message_quotes_nothing_of_the_record(read, line):
    with pytest.warns(ScmWarning, match="unreadable"):
        scores = read("p.jsonl", json_lines([tweet(1, "kind")] * 3) + line)
    record = scores.attrs["record"]
    assert "secret" not in str([record["warnings"], record["first_rejects"][0]["message"]])


def test_one_nested_post_is_no_table_by_columns(read):
    content = json.dumps({"post": {"id": "1", "text": "kind"}})
    assert cells(read("p.json", content), "warmth") == [1]
    with pytest.raises(ScmError, match=r"'text\.en', 'text\.de'"):
        read("p.json", json.dumps({"text": {"en": "kind", "de": "nett"}}))


def test_a_last_comma_is_not_taken_for_a_file_that_breaks_off(read):
    with pytest.raises(ScmError, match=r"not valid JSON .* at its end"):
        read("p.json", '{\n "posts": [{"text": "kind"}],\n}\n')
