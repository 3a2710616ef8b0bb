"""Texts that were mangled before they were saved. The posts are invented."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from post_files import cells, counts, delimited, faults, json_lines

from scm_spacy import ScmWarning
from scm_spacy.io.arrow import string_array
from scm_spacy.io.repair import repair_text, repair_texts

WRITTEN = ["Bankers aren’t honest", "so rude…", "kind 👍", "kind ❤", 'd\'où, café\n"x" \\ y']
MANGLINGS = {
    "bytes": lambda text: repr(text.encode()),
    "windows-1252": lambda text: "".join(
        bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode()
    ),
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "latin-1 twice": lambda text: text.encode().decode("latin-1").encode().decode("latin-1"),
    "mac-roman": lambda text: text.encode().decode("mac_roman"),
    "bytes of mojibake": lambda text: repr(text.encode().decode("latin-1").encode()),
}


def repaired(*texts):
    return repair_texts(string_array(texts))[0].to_pylist()


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_the_written_text_is_restored(mangling):
    assert repaired(*map(MANGLINGS[mangling], WRITTEN)) == WRITTEN


@pytest.mark.parametrize(
    ("saved", "written"),
    [
        (r"aren\xe2\x80\x99t\nkind", "aren’t\nkind"),
        (r"b'aren\xe2\x80\x99t ki", "aren’t ki"),
        (r"u'aren\u2019t'", "aren’t"),
        (r"kind\u002c \ud83d\udc4d \U0001f44d", "kind, 👍 👍"),
        ("aren<U+2019>t <U+0001F44D>", "aren’t 👍"),
        ("aren<e2><80><99>t", "aren’t"),
        (r"b'so\nkind and", "so\nkind and"),
        (r"so \rude\, isn\u2019t it", r"so \rude\, isn’t it"),
        ("tea<:rude:123456789012345678>", "tea "),
        ("aren\x92t", "aren’t"),
        ("un<B>kind</B><br/>tea", "unkind\ntea"),
        ("<p>kind</p><p>tea &amp; &lt;b&gt;</p>", "kind\n\ntea & <b>"),
        ("<a href='https://example.org/?a=1&amp;b'>kind</a>", "kind"),
        ("<style>p {color: red}</style><!-- rude -->kind<script>a<b</script>", "kind"),
        ('kind <a href="https://exam', "kind"),
        ("not &lt;strong&gt;kind&lt;/strong&gt;&lt;br /&gt;tea &lt;3", "not kind\ntea <3"),
        ("&lt;a href=&quot;x&quot;&gt;kind&lt;/a&gt; &lt;user&gt;", "kind <user>"),
        ("<user> x<y and <i>kind</i> <3 <time>", "<user> x<y and kind <3 <time>"),
    ],
)
def test_escapes_and_html(saved, written):
    assert repaired(saved) == [written]


def test_clean_texts_are_left_alone():
    clean = [
        "a < b and c > d",
        "x<y and z=3>2",
        "a<b and c>d",
        "kind <3 rude </3 >.<",
        "<user> paid <money> at <time> on <date>, <URL> <a> <code>",
        "<sarcasm>kind</sarcasm> <point to the window>",
        "kind &amp; honest &lt;3 &lt;user&gt; a&lt;b and c&gt;d",
        "b'day cake's kind'",
        r"C:\users\new \o/ ¯\_(ツ)_/¯",
        "l’été… «très» CAFÉ… NÃO É Â",
        "AMANHÃ de manhã, Fuß“ √π",
        "",
        None,
    ]
    assert repaired(*clean) == clean


PIECES = [
    *"<>/ =\"'\\abé’Ã©â€™‚Äô√¬\x92\uf8ffüÔ∏è",
    "b'",
    "<b>",
    "&lt;b&gt;",
    "</a>",
    "u2019",
    "xc3",
    "\\xa9",
    "вЂ™",
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=2, max_size=5))
def test_a_text_reads_the_same_in_any_batch(texts):
    alone = [text if (new := repair_text(text)) is None else new for text in texts]
    assert repair_texts(string_array(texts)[1:])[0].to_pylist() == alone[1:]


@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet", "frame"])
def test_every_source_is_repaired(score, write, source):
    texts = ["b'RT @ann: rude'", "arenâ€™t kind", "<strong>kind</strong> tea"]
    frame = pd.DataFrame({"text": texts})
    saved = {
        "csv": frame.to_csv(),
        "jsonl": json_lines(frame.to_dict("records")),
        "parquet": frame.to_parquet(),
    }
    scores = score(write(f"p.{source}", saved[source]) if source in saved else frame, negation=3)
    assert cells(scores, "words", "warmth_high", "warmth_low") == [[2, 0, 1], [2, 0, 1], [2, 1, 0]]
    assert counts(scores)["among_posts"]["retweets"] == 1


def test_a_title_is_repaired_before_it_is_joined_to_its_text(read):
    scores = read("p.csv", delimited([["title", "selftext"], ["b'kind'", "b'rude'"]]), "text")
    assert cells(scores, "text") == ["kind\n—\nrude"]


def test_bytes_in_another_encoding_are_rejected(read):
    with pytest.warns(ScmWarning, match="Python bytes that are not UTF-8"):
        scores = read("p.csv", "text\nb'kind'\nb'\\xe4\\xee\\xe1'\nb'rude'\n")
    assert cells(scores, "id") == ["1", "3"]
    assert faults(scores) == [(3, "bad_encoding")]
