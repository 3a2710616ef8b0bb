"""An invented lexicon, and texts made to be hard for it."""

import pandas as pd
from hypothesis import strategies as st

from scm_spacy.matching.words import find_words

NONE = float("nan")
#: Warmth and competence. Some terms have only one, so the two are matched apart.
RATINGS = {
    "kind": (1, 0.2),
    "honest": (0.67, 0.33),
    "tea": (0, 0),
    "rude": (-0.67, -0.1),
    "cold": (-0.67, 0),
    "fish": (0.1, -0.4),
    "cold fish": (-1, NONE),
    "fish tea": (0.5, 0.5),
    "cold fish tea cup": (-0.5, -0.5),
    "cup of tea": (NONE, 0.9),
    "warm-hearted": (0.9, 0.1),
    "make-up": (0.2, 0.6),
    "make up": (0.8, -0.6),
    "has-been": (-0.5, -1),
    "can't stand": (-0.9, -0.2),
    "nothing but kind": (0.7, 0.7),
    "never": (-0.67, -0.5),
    "lack": (-0.3, -0.6),
    "think": (0, 0.5),
    "give": (0.7, 0.1),
    "give up": (NONE, -0.7),
    "recommend": (0.6, 0.4),
    "far": (-0.2, 0.1),
    "far from": (-0.6, NONE),
    "doubt": (-0.6, -0.2),
    "kin*": (0.3, 0.3),
    "kinde*": (0.6, NONE),
    "nurs*": (-0.6, 0.1),
    "cafe*": (0.1, 0.9),
    "fish* tea": (-0.9, 0.6),
    "fi* t*": (0.9, -0.6),
    "rud*-kind* cup": (0.7, 0.1),
    "so-k*": (-0.7, 0.4),
    "nurse": (0.9, 0.8),
    "nurse's cup": (0.6, NONE),
    "child": (0.6, -0.7),
    "helping": (NONE, 0.4),
    "help": (0.7, 0.5),
    "café": (0.55, 0),
    "straße": (-0.55, 0.4),
    "amp": (-1, 1),
    "😀": (0.8, 0),
    "❤️": (1, 0),
    "👩‍⚕️": (0.6, 0.9),
    "🇨🇦": (0.5, 0.34),
    "добрый": (1, 0.1),
}
_UNLISTED = """
    cup of warm hearted make up has been stand nothing but not no aren't can’t without
    nurses nurse's children children's helps helped kinder fishes fish's tea’s cups 2020
    cafe\u0301 STRASSE 𝐤𝐢𝐧𝐝 ｒｕｄｅ ᴋɪɴᴅ Ⓚⓘⓝⓓ ki\u00adnd ﬁsh ❤ 👩🏽‍⚕️ 👍🏿 1️⃣ 🇨 親切
    #KindNurses #coldFish #NHSNurses #kind_rude #Cold2020Tea @kind @rude_tea's
    https://t.co/kind www.rude.de/tea kind.com bit.ly/Rude @kind.bsky.social a@tea.org
    &#107;ind &#x1F600; caf&eacute; can&#39;t &amp;amp; &nope;
"""
WORDS = [*RATINGS, *_UNLISTED.split()]
GAPS = [" "] * 14 + ["-", "-", "", ""] + list("\n,.!#@_/:'’‑—™\u00a0\u200b\u200d\u0301")
GAPS += [". ", " - ", "--", " &amp; ", "&nbsp;", "&lt;", " #", "'s "]

words = st.builds(
    lambda word, case: case(word),
    st.sampled_from(WORDS),
    st.sampled_from([str, str, str, str.upper, str.title]),
)
posts = st.lists(st.tuples(words, st.sampled_from(GAPS)), max_size=14).map(
    lambda pairs: "".join(word + gap for word, gap in pairs)
)
_CUES = """
    not,not,no,never,can't,nor,lacks,lack of,far from,anything but,no doubt,nothing but,by no means,
    think,what I'd call,and,but,she,is,just,doubt,stand,kinder,more,kind,kind,rude,cold fish,cup,so,
    fishes,fish,tea,teas,or,or,never met,such,can't recommend,enough,enough,dr,give up,gave up,
    lacking,is lacking,is lacking,nobody,is more,no good
"""
#: Texts that are dense in the cues of negation.
negated_posts = st.lists(
    st.tuples(
        st.sampled_from([cue.strip() for cue in _CUES.split(",")]),
        st.sampled_from([" "] * 12 + ["-", ", ", ", ", ". ", ' "', '" ']),
    ),
    min_size=4,
    max_size=20,
).map(lambda pairs: "".join(word + gap for word, gap in pairs))
characters = st.characters(codec="utf-8")
#: Any Unicode, among the characters and pieces that steer the scan.
any_text = st.lists(
    characters
    | st.characters(categories=["L", "M", "N", "So", "Cf"])
    | st.sampled_from([*GAPS, *WORDS, "&", "&#", ";", "://", "www.", ".com", "\u20e3", "A", "b"]),
    max_size=25,
).map("".join)


def ratings_frame():
    return pd.DataFrame.from_dict(RATINGS, orient="index", columns=["warmth", "competence"])


def scanned_words(texts):
    """The folded words of each text, as the scan reads them."""
    found = find_words(texts)
    codes = found.units & 0x1FFFFF
    spelt = ["".join(map(chr, codes[a:b])) for a, b in zip(found.starts, found.ends, strict=True)]
    return [spelt[found.first[i] : found.first[i + 1]] for i in range(len(texts))]
