"""Reddit, Bluesky, Mastodon and TUSC."""

import json

import pandas as pd
import pytest
from post_files import ISO_TIME, cells, counts, delimited, json_lines

SECONDS = 1575296165
COMMENT = {"id": "c1", "author": "ann", "body": "kind", "created_utc": SECONDS, "subreddit": "tea"}
COMMENT |= {"parent_id": "t1_c0", "link_id": "t3_s1"}
SUBMISSION = {"id": "s1", "author": "bo", "title": "cold", "selftext": "fish is honest"}
SUBMISSION |= {"created_utc": SECONDS, "subreddit": "tea"}


@pytest.mark.parametrize("time", [SECONDS, float(SECONDS), str(SECONDS), f"{SECONDS}.0"])
def test_reddit_comments(read, time):
    kept = ("text", "author", "date", "reply_to", "conversation", "subreddit")
    scores = read("RC_2019-12", json_lines([COMMENT | {"created_utc": time}]), *kept)
    assert cells(scores, "id", *kept) == [["c1", "kind", "ann", ISO_TIME, "t1_c0", "t3_s1", "tea"]]


def test_a_phrase_does_not_run_from_a_reddit_title_into_the_text(read):
    scores = read("RS_2019-12", json_lines([SUBMISSION, SUBMISSION | {"selftext": ""}]))
    assert cells(scores, "words", "warmth_high", "warmth_mean") == [[4, 1, 0], [1, 0, -0.67]]


def test_deleted_reddit_posts_keep_their_rows_with_no_score_or_author(read):
    records = [
        COMMENT | {"body": "[deleted]", "author": "[deleted]"},
        COMMENT | {"body": "[removed]"},
        SUBMISSION | {"selftext": "[removed]"},
    ]
    scores = read("r.jsonl", json_lines(records), "author")
    assert cells(scores, "author", "warmth") == [[None, None], ["ann", None], ["bo", None]]
    assert counts(scores)["among_posts"]["no_text"] == 3


@pytest.mark.parametrize(
    ("title", "text", "words"),
    [
        ("[ Removed by Reddit ]", "[ Removed by Reddit for breaking a [rule](/help/rules). ]", 0),
        ("cold", "[ Removed by reddit after a copyright notice. ]", 0),
        ("[deleted by user]", "", 0),
        ("[ Removed by moderator ]", "kind", 1),
        ("[removed by mistake]", "[deleted by user] is rude", 8),
    ],
)
def test_reddits_notices_are_not_scored(read, title, text, words):
    scores = read("r.jsonl", json_lines([SUBMISSION | {"title": title, "selftext": text}]))
    assert cells(scores, "words") == [words]


@pytest.mark.parametrize(
    ("first", "last", "words"), [(COMMENT, SUBMISSION, 4), (SUBMISSION, COMMENT, 1)]
)
def test_one_kind_of_reddit_post_may_follow_many_of_the_other(read, first, last, words):
    assert cells(read("r.jsonl", json_lines([first] * 2000 + [last])), "words")[-1] == words


def test_a_reddit_comment_is_not_scored_on_the_title_of_its_thread(read):
    comment = COMMENT | {"title": "rude"}
    assert cells(read("r.csv", delimited([comment, comment.values()])), "warmth") == [1]


def event(collection, record, operation="create"):
    commit = {"operation": operation, "collection": collection, "rkey": "3k", "record": record}
    return {"did": "did:plc:a", "time_us": SECONDS * 10**6, "kind": "commit", "commit": commit}


def in_version_2(old):
    kind = f"network.bsky.jetstream.subscribeEvents#{old['kind']}"
    payload = {"$type": kind, "did": old["did"], "time": ISO_TIME, **old.get("commit", {})}
    return {"$type": "message", "payload": payload}


@pytest.mark.parametrize("version", [dict, in_version_2])
def test_bluesky(read, version):
    reply = {"parent": {"uri": "at://parent"}, "root": {"uri": "at://root"}}
    post = {"text": "kind", "createdAt": ISO_TIME, "langs": ["en", "de"], "reply": reply}
    records = [
        event("app.bsky.feed.like", {"subject": {"uri": "at://parent"}}),
        event("app.bsky.feed.post", post),
        event("app.bsky.feed.post", None, "delete"),
        {"did": "did:plc:a", "kind": "identity", "identity": {}},
        event("app.bsky.feed.post", {"text": "rude"}),
    ]
    kept = ("text", "author", "date", "language", "reply_to", "conversation")
    scores = read("jetstream", json_lines(map(version, records)), *kept)
    uri = "at://did:plc:a/app.bsky.feed.post/3k"
    assert cells(scores, "id", *kept) == [
        [uri, "kind", "did:plc:a", ISO_TIME, "en", "at://parent", "at://root"],
        [uri, "rude", "did:plc:a", ISO_TIME, None, None, None],
    ]
    assert counts(scores)["skipped"] == {"not_a_post": 3}


@pytest.mark.parametrize("form", [json_lines, lambda records: json.dumps(records, indent=1)])
def test_mastodon(read, form):
    html = '<p><a class="rude">@<span>cold</span></a> kind<br>honest</p><p>&amp; tea</p>'
    status = {"id": "11", "content": html, "account": {"id": "70"}, "created_at": ISO_TIME}
    status |= {"language": "en", "in_reply_to_id": "5"}
    boost = status | {"id": "12", "content": "", "in_reply_to_id": None, "reblog": status}
    kept = ("author", "date", "language", "reply_to", "retweet")
    scores = read("toots", form([status, boost]), *kept)
    assert cells(scores, "id", *kept, "words", "warmth_high", "warmth_low") == [
        ["11", "70", ISO_TIME, "en", "5", "false", 3, 2, 0],
        ["12", "70", ISO_TIME, "en", None, "true", 3, 2, 0],
    ]


def test_the_html_of_a_status_is_no_words_in_a_table_either(score):
    assert cells(score(pd.DataFrame({"content": ["tea", "<p>kind</p>"]})), "words") == [1, 1]


@pytest.mark.parametrize(
    ("user", "column", "field"), [("UserID", "Country", "country"), ("userID", "City", "place")]
)
def test_tusc(read, user, column, field):
    table = {"Tweet": "kind", "TweetID": 1300000000000000001, user: 70, column: "Lima"}
    data = pd.DataFrame([table | {"createdAt": "2019-12-02T14:16:05.000Z"}]).to_parquet()
    scores = read("tusc.parquet", data, "text", "author", "date", field)
    assert cells(scores, "id", "text", "author", "date", field) == [
        ["1300000000000000001", "kind", "70", ISO_TIME, "Lima"]
    ]


def with_facet(before, shown, after, **feature):
    start = len(before.encode())
    index = {"byteStart": start, "byteEnd": start + len(shown.encode())}
    return {"text": before + shown + after, "facets": [{"index": index, "features": [feature]}]}


def view(post):
    uri = "at://did:plc:a/app.bsky.feed.post/3k"
    return {"uri": uri, "author": {"did": "did:plc:a"}, "record": post}


@pytest.mark.parametrize(
    ("post", "words", "low"),
    [
        (with_facet("é😀 ", "paper.example/rude-co...", " kind", uri="https://x"), 3, 0),
        (with_facet("(", "rude.blog", "),kind", uri="https://x"), 1, 0),
        (with_facet("kind ", "@cold-fish.rude.de", "'s", did="did:plc:b"), 1, 0),
        ({"text": "@cold.rude.de...kind"}, 1, 0),
        (with_facet("kind ", "rude tea", "", uri="https://x"), 3, 1),
        (with_facet("kind ", "#rude", "", tag="rude"), 2, 1),
        (with_facet("é", "a.b", "", uri="https://x") | {"text": "aé kind rude"}, 3, 1),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        lambda post: event("app.bsky.feed.post", post),
        view,
        lambda post: {"uri": view(post)["uri"], "value": post},
        lambda post: {"$type": "app.bsky.feed.post", **post},
    ],
    ids=["stream", "view", "listed", "bare"],
)
def test_blueskys_links_and_handles_are_no_words(read, form, post, words, low):
    scores = read("p.jsonl", json_lines([form(post)]))
    assert cells(scores, "words", "warmth_high", "warmth_low") == [[words, 1, low]]


@pytest.mark.parametrize("kind", [float, str])
def test_facets_whose_numbers_have_changed_type(read, kind):
    post = with_facet("kind ", "rude.blog", "", uri="https://rude.blog")
    post["facets"][0]["index"] = {"byteStart": kind(5), "byteEnd": kind(14)}
    assert cells(read("p.jsonl", json_lines([view(post)])), "words") == [1]


def test_a_repost_in_a_bluesky_feed(read):
    post = view({"text": "kind", "createdAt": "2019-01-01T00:00:00Z"})
    reason = {"by": {"did": "did:plc:b"}, "indexedAt": ISO_TIME}
    feed = {"feed": [{"post": post}, {"post": post, "reason": reason}], "cursor": "1"}
    scores = read("p.json", json.dumps(feed), "text", "author", "day", "retweet")
    assert cells(scores, "text", "author", "day", "retweet") == [
        ["kind", "did:plc:a", "2019-01-01", "false"],
        ["kind", "did:plc:b", "2019-12-02", "true"],
    ]
    assert scores["id"].is_unique


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("[kind](https://example.com/a_(rude)_b),tea", 2),
        ('[kind](/wiki/rude "cold") tea', 2),
        ("[example.news/rude](https://example.news/rude) kind", 1),
        (r"u/rude-cold /u/cold\_fish r/rude /r/cold/wiki/rude /user/rude kind", 1),
        ("kind ![gif](giphy|rude|downsized)", 1),
        ("kind![tea](https://example.com)", 2),
        ("kind w/r/t tea and/or your/tea", 9),
    ],
)
def test_reddits_markup_is_no_word(read, body, words):
    scores = read("r.jsonl", json_lines([COMMENT | {"body": body}]))
    assert cells(scores, "words", "warmth_high", "warmth_low") == [[words, 1, 0]]


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ('<a href="x" class="mention">@<span>cold.fish@rude.town</span></a> kind', 1),
        ('<a href="x"><span class="invisible">https://</span><span>a.town/rude</span></a> kind', 1),
        ('<a href="x">example.news/rude-cold</a> kind', 1),
        ('<a href="x" class="hashtag">#<span>kind</span></a> <a href="x">tea</a>', 2),
        (":blob_rude::blob_rude: kind :tea:", 2),
        ('</p><p class="quote-inline">RE: <a href="x">https://a.town/1</a></p><p>kind', 1),
    ],
)
def test_mastodons_markup_is_no_word(read, html, words):
    status = {"content": f"<p>{html}</p>", "account": {}, "emojis": [{"shortcode": "blob_rude"}]}
    boost = {"content": "", "account": {}, "emojis": [], "reblog": status}
    scores = read("t.jsonl", json_lines([status, boost]))
    assert cells(scores, "words", "warmth_high", "warmth_low") == [[words, 1, 0]] * 2
