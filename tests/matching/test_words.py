"""What a word is."""

import pytest
from match_texts import scanned_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ""),
        ("!!! ... --", ""),
        ("Kind, KIND;kind 24/7", "kind kind kind 24 7"),
        ("aren’t 'kind' nurses' rock`n`roll", "aren't kind nurses rock'n'roll"),
        ("warm-hearted co‑op", "warm hearted co op"),
        ("#KindNurses #kindnurses KindNurses", "kind nurses kindnurses kindnurses"),
        ("#NHSNurses #COVID19 #be_kind #I'mKind", "nhs nurses covid19 be kind i'm kind"),
        ("@kind @rude_1's tea @kind.bsky.social", "tea"),
        ("a https://t.co/kind?x=1 b www.rude.de c pic.twitter.com/Tea d bit.ly/x", "a b c d"),
        ("see kind.com or kind@rude.org", "see or kind"),
        ("Kind.Honest and/or e.g. 3.5", "kind honest and or e g 3 5"),
        ("https://t.co/a😀kind", "😀 kind"),
        ("a &amp; b &amp;amp; c &lt;3 aren&#39;t &#x1F600;", "a b c 3 aren't 😀"),
        ("R&D; AT&T &nope;", "r d at t nope"),
        ("kind😀😀nurse", "kind 😀 😀 nurse"),
        ("👍🏿 ❤️ 🇨🇦🇫🇷 👩🏽‍⚕️", "👍 ❤ 🇨🇦 🇫🇷 👩\u200d⚕"),
        ("𝐤𝐢𝐧𝐝 ｋｉｎｄ ᴋɪɴᴅ Ⓚⓘⓝⓓ ki\u00adnd kind™", "kind kind kind kind kind kind"),
        ("CAFÉ cafe\u0301 cafe Straße", "cafe\u0301 cafe\u0301 cafe strasse"),
        ("a\u00a0b\u200bc\nd\0e", "a b c d e"),
        ("ДОБРО दयालु 親切", "добро दयालु 親切"),
    ],
)
def test_words(text, words):
    assert scanned_words([text]) == [words.split()]


def test_nothing_runs_on_into_the_next_text():
    texts = ["kin", "d &am", "p; #", "KindNurse @", "tea http:/", "/cup"]
    assert scanned_words(texts) == [
        ["kin"],
        ["d", "am"],
        ["p"],
        ["kindnurse"],
        ["tea", "http"],
        ["cup"],
    ]
