"""Telegram's and Meta's exports. All messages are invented."""

import json

import pytest
from post_files import ISO_TIME, cells, counts, faults, json_lines

from scm_spacy import ScmWarning
from scm_spacy.io.json import records as json_records


def message(number, text, **more):
    times = {"date": "2019-12-02T17:16:05", "date_unixtime": "1575296165"}
    sender = {"from": "Ann", "from_id": "user70"}
    return {"id": number, "type": "message", **times, **sender, "text": text, **more}


def entity(kind, text):
    return {"type": kind, "text": text}


def chat(messages, number=5):
    return {"name": 'Café "5"', "type": "private_supergroup", "id": number, "messages": messages}


MESSAGES = [
    {"id": 1, "type": "service", "actor_id": "user70", "action": "pin_message", "text": ""},
    message(2, ["not ", entity("italic", "kind"), ""]),
    message(3, "rude", reply_to_message_id=2),
    message(4, "honest", forwarded_from=None),
    message(5, "", photo="photos/1.jpg", reply_to_message_id=2, reply_to_peer_id="channel9"),
    {"id": 6, "type": "unsupported"},
]
FORMS = {
    "as exported": json.dumps(chat(MESSAGES), indent=1, ensure_ascii=False),
    "on one line": json.dumps(chat(MESSAGES)),
    "with sorted keys": json.dumps(chat(MESSAGES), indent=1, sort_keys=True),
    "messages on lines": json_lines(MESSAGES),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_telegram_chat(read, form):
    kept = ("text", "author", "date", "reply_to", "retweet")
    assert cells(read("result.json", FORMS[form], *kept), "id", *kept) == [
        ["2", "not kind", "user70", ISO_TIME, None, "false"],
        ["3", "rude", "user70", ISO_TIME, "2", "false"],
        ["4", "honest", "user70", ISO_TIME, None, "true"],
        ["5", "", "user70", ISO_TIME, None, "false"],
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_telegram_account_keeps_its_chats_apart(read, indent):
    account = {
        "about": "Your data.",
        "contacts": {"list": [{"first_name": "rude"}]},
        "chats": {"about": "Chats.", "list": [chat(MESSAGES[1:3]), chat([], 6)]},
        "left_chats": {"list": [chat([message(2, "tea")], 7)]},
    }
    scores = read("result.json", json.dumps(account, indent=indent), "reply_to", "chat.name")
    assert cells(scores, "id", "reply_to") == [["5/2", None], ["5/3", "5/2"], ["7/2", None]]
    assert set(scores["chat.name"]) == {'Café "5"'}


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (entity("link", "example.news/rude-cold"), 2),
        (entity("mention", "@rude"), 2),
        (entity("mention_name", "Rude Cold"), 2),
        (entity("bot_command", "/rude@cold_bot"), 2),
        (entity("email", "rude@cold.de"), 2),
        (entity("text_link", "rude.de"), 2),
        (entity("text_link", "this tea"), 4),
        (entity("hashtag", "#tea"), 3),
    ],
)
def test_telegrams_markup_is_no_word(read, part, words):
    scores = read("r.json", json.dumps(chat([message(1, ["kind ", part, ",honest"])]), indent=1))
    assert cells(scores, "words", "warmth_high", "warmth_low") == [[words, 2, 0]]


def test_a_chat_is_not_held_whole(read, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_RECORD_BYTES", 1000)
    monkeypatch.setattr(json_records, "BLOCK_BYTES", 300)
    content = json.dumps(chat([message(i, "kind") for i in range(100)]), indent=1)
    assert cells(read("result.json", content), "id") == list(map(str, range(100)))


def test_a_chat_that_breaks_off_gives_its_whole_messages(read):
    whole = FORMS["as exported"]
    with pytest.warns(ScmWarning, match="cut short"), pytest.warns(ScmWarning, match="unreadable"):
        scores = read("result.json", whole[: whole.index("honest")])
    assert (cells(scores, "id"), faults(scores)[0][1]) == (["2", "3"], "cut_off")
    assert counts(scores)["skipped"] == {"not_a_post": 1}


def as_meta_writes(text):
    return text.encode().decode("latin-1")


def test_facebook_and_instagram_messages(read):
    sent = {"sender_name": as_meta_writes("Zoë"), "timestamp_ms": 1575296165000}
    messages = [
        sent | {"content": as_meta_writes("isn’t kind 😀"), "reactions": [{"actor": "Bo"}]},
        sent | {"content": "Liked a message"},
        sent | {"content": "The call ended.", "call_duration": 0},
        sent | {"photos": [{"uri": "1.jpg"}]},
        sent | {"content": "@cold.fish tea"},
    ]
    export = {"participants": [{"name": "Bo"}], "messages": messages, "title": "Tea"}
    scores = read("message_1.json", json.dumps(export, indent=2), "text", "author", "date")
    assert cells(scores, "id", "author", "date", "words") == [
        [str(i), "Zoë", ISO_TIME, words] for i, words in enumerate([3, 0, 1], 1)
    ]
    assert cells(scores, "text")[0] == "isn’t kind 😀"


def test_messengers_encrypted_chats(read):
    sent = {"senderName": "Zoë", "text": "kind", "timestamp": 1575296165000, "type": "text"}
    export = {"participants": ["Zoë"], "threadName": "Zoë_1", "messages": [sent]}
    scores = read("Zoë_1.json", json.dumps(export), "author", "date")
    assert cells(scores, "author", "date", "warmth") == [["Zoë", ISO_TIME, 1]]
