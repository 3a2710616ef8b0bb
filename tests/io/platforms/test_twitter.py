import json

import pytest
from post_files import ISO_TIME, TWITTER_TIME, cells, counts, delimited, json_lines, tweet, zipped

from scm_spacy import ScmWarning

FIELDS = ("text", "author", "date", "language", "place", "country", "reply_to", "retweet")
PLACE = {"id": "p1", "full_name": "Windhoek, Namibia", "country_code": "NA"}
WHERE = ["Windhoek, Namibia", "NA"]
LONG = {"truncated": True, "extended_tweet": {"full_text": "kind and honest"}}


@pytest.mark.parametrize("form", [json_lines, json.dumps, lambda r: json.dumps(r, indent=2)])
@pytest.mark.filterwarnings("ignore:.*tagged posts are in another language")
def test_version_1(read, form):
    records = [
        {"delete": {"status": {"id": 9}}},
        tweet(1300000000000000001, "kind", place=PLACE, in_reply_to_status_id_str="5"),
        tweet(2, "kind and…", **LONG),
        {"limit": {"track": 3}},
        tweet(3, None, full_text="rude", lang="de"),
        tweet(4, "RT @bo: kind…", retweeted_status=tweet(2, "kind and…", **LONG)),
        tweet(5, "tea", quoted_status=tweet(2, "kind and…", **LONG)),
    ]
    scores = read("dump", form(records), *FIELDS)
    assert cells(scores, "id", *FIELDS) == [
        ["1300000000000000001", "kind", "70", ISO_TIME, "en", *WHERE, "5", "false"],
        ["2", "kind and honest", "70", ISO_TIME, "en", None, None, None, "false"],
        ["3", "rude", "70", ISO_TIME, "de", None, None, None, "false"],
        ["4", "kind and honest", "70", ISO_TIME, "en", None, None, None, "true"],
        ["5", "tea", "70", ISO_TIME, "en", None, None, None, "false"],
    ]
    assert cells(scores, "warmth_high") == [1, 2, 0, 2, 0]
    assert counts(scores)["skipped"] == {"not_a_post": 2}


def version_2(number, text, **more):
    fields = {"author_id": "70", "created_at": "2019-12-02T14:16:05.000Z", "lang": "en"}
    return {"id": str(number), "text": text, "conversation_id": "5", **fields, **more}


ORIGINAL = version_2(9, "kind and honest")
REPLY = version_2(
    1, "kind", geo={"place_id": "p1"}, referenced_tweets=[{"type": "replied_to", "id": "5"}]
)
RETWEET = version_2(2, "RT @bo: kind…", referenced_tweets=[{"type": "retweeted", "id": "9"}])
NOTE = version_2(3, "rude…", note_tweet={"text": "rude and cold"})
INCLUDES = {"tweets": [ORIGINAL], "places": [PLACE]}
VERSION_2 = {
    "pages": [
        {"data": [REPLY, RETWEET], "includes": INCLUDES},
        {"meta": {"result_count": 0}},
        {"data": [NOTE]},
    ],
    "stream": [{"data": one, "includes": INCLUDES} for one in (REPLY, RETWEET, NOTE)],
    "flattened": [
        REPLY | {"geo": PLACE},
        RETWEET | {"referenced_tweets": [{"type": "retweeted", **ORIGINAL}]},
        NOTE,
    ],
}


@pytest.mark.parametrize("form", VERSION_2)
@pytest.mark.parametrize("further", [(), ("author_id",)])
@pytest.mark.parametrize("noun", ["tweet", "post"])
def test_version_2(read, form, further, noun):
    content = json_lines(VERSION_2[form])
    for key in ('"tweets"', '"note_tweet"', '"referenced_tweets"'):
        content = content.replace(key, key.replace("tweet", noun))
    scores = read("dump", content, *FIELDS, "conversation", *further)
    assert cells(scores, "id", *FIELDS, "conversation") == [
        ["1", "kind", "70", ISO_TIME, "en", *WHERE, "5", "false", "5"],
        ["2", "kind and honest", "70", ISO_TIME, "en", None, None, None, "true", "5"],
        ["3", "rude and cold", "70", ISO_TIME, "en", None, None, None, "false", "5"],
    ]


@pytest.mark.parametrize(
    "record",
    [{"data": [RETWEET]}, tweet(1, "RT @bo: kind…"), tweet(1, "kind…", truncated=True)],
)
def test_a_text_whose_rest_is_missing_is_counted_as_cut_short(read, record):
    with pytest.warns(ScmWarning, match="cut short"):
        scores = read("dump.jsonl", json_lines([record]))
    assert cells(scores, "warmth_high") == [1]
    assert counts(scores)["among_posts"]["cut_short"] == 1


@pytest.mark.filterwarnings("ignore:.*tagged posts are in another language")
def test_twarc_csv(read):
    header = ["id", "conversation_id", "referenced_tweets.replied_to.id"]
    header += ["referenced_tweets.retweeted.id", "author_id", "created_at", "text", "lang"]
    header += ["geo.full_name", "geo.country_code"]
    rows = [
        ["1", "5", "5", "", "70", ISO_TIME, r"honest\nkind", "en", *WHERE],
        ["2", "2", "", "9", "71", ISO_TIME, "rude", "de", "", ""],
    ]
    scores = read("t.csv", delimited([header, *rows]), *FIELDS)
    assert cells(scores, "id", *FIELDS) == [
        ["1", "honest\nkind", "70", ISO_TIME, "en", *WHERE, "5", "false"],
        ["2", "rude", "71", ISO_TIME, "de", "", "", "", "true"],
    ]
    assert cells(scores, "warmth_high") == [2, 0]


def test_personal_archive(read):
    own = {"id_str": "1", "full_text": "kind", "created_at": TWITTER_TIME, "lang": "en"}
    records = [{"tweet": own}, {"tweet": own | {"id_str": "2", "in_reply_to_status_id_str": "1"}}]
    script = f"window.YTD.tweets.part0 = {json.dumps(records, indent=2)}"
    scores = read("tweets.js", script, *FIELDS)
    assert cells(scores, "id", "text", "date", "language", "reply_to") == [
        ["1", "kind", ISO_TIME, "en", None],
        ["2", "kind", ISO_TIME, "en", "1"],
    ]


def test_any_dotted_path_can_be_kept(read):
    scores = read("t.jsonl", json_lines([tweet(1, "kind")]), "user.screen_name")
    assert cells(scores, "user.screen_name") == ["ann"]


def test_versions_may_be_mixed(read):
    scores = read("t.jsonl", json_lines([tweet(7, "tea"), *VERSION_2["stream"]]), "text")
    assert cells(scores, "text") == ["tea", "kind", "kind and honest", "rude and cold"]


def test_tweets_that_have_been_through_pandas(read):
    record = tweet(1, "kind", id_str=1, in_reply_to_status_id=5.0, in_reply_to_status_id_str=5.0)
    scores = read("t.jsonl", json_lines([record]), "reply_to")
    assert cells(scores, "id", "reply_to") == [["1", "5"]]


@pytest.mark.parametrize("missing", ["", "NA", "nan"])
def test_a_flattened_table_gives_the_longest_text(read, missing):
    rows = [
        ["id_str", "text", "extended_tweet.full_text", "retweeted_status.text"],
        ["1", "kind", missing, missing],
        ["2", "rude…", "rude and cold", missing],
        ["3", "RT @bo: te…", missing, "tea"],
    ]
    assert cells(read("t.csv", delimited(rows), "text"), "text") == ["kind", "rude and cold", "tea"]


def test_a_user_with_no_id_is_known_by_name(read):
    scores = read("t.jsonl", json_lines([tweet(1, "kind", user={"screen_name": "bo"})]), "author")
    assert cells(scores, "author") == ["bo"]


def test_twarc_csv_with_its_strings_in_json(read):
    header = ["id", "referenced_tweets.replied_to.id", "created_at", "text"]
    text = 'isn’t "kind"\n😀 \\n'
    row = [json.dumps("1"), "", json.dumps(ISO_TIME), json.dumps(text)]
    scores = read("t.csv", delimited([header, row]), "text", "date")
    assert cells(scores, "id", "date", "text") == [["1", ISO_TIME, text]]


def as_r_writes(absent):
    blank = {"referenced_tweets": absent, "geo": absent, "note_tweet": absent, "lang": absent}
    return json.dumps([blank | version_2(4, "tea"), blank | REPLY, blank | RETWEET])


@pytest.fixture(params=[{}, []])
def from_r(write, request):
    write("r/query", "tea lang:en\n2019-12-01T00:00:00Z\n2019-12-03T00:00:00Z\n")
    write("r/users_2.json", json.dumps({"users": [{"id": "70"}], **INCLUDES}))
    write("r/errors_2.json", '[{"title": "Not Found Error"}]')
    return write("r/data_2.json", as_r_writes(request.param))


@pytest.mark.parametrize("given", ["file", "folder", "each file"])
def test_academictwitter(score, from_r, given):
    inputs = {"file": from_r, "folder": from_r.parent, "each file": list(from_r.parent.iterdir())}
    scores = score(inputs[given], keep=["text", "country", "retweet"])
    assert cells(scores, "id", "text", "country", "retweet") == [
        ["4", "tea", None, "false"],
        ["1", "kind", "NA", "false"],
        ["2", "kind and honest", None, "true"],
    ]


def test_academictwitter_in_an_archive_lacks_the_originals(read, from_r):
    members = {f"r/{file.name}": file.read_bytes() for file in from_r.parent.iterdir()}
    with pytest.warns(ScmWarning, match="Not read"), pytest.warns(ScmWarning, match="cut short"):
        assert cells(read("r.zip", zipped(members)), "id") == ["4", "1", "2"]


def test_the_empty_objects_of_r_make_no_retweet(read):
    record = tweet(1, "kind", retweeted_status={"user": {}, "extended_tweet": {}}, place=[])
    assert cells(read("t.json", json.dumps([record]), "retweet"), "retweet") == ["false"]
