r"""Restore texts that were mangled on their way into a file.

| Saved as | Example |
|---|---|
| Python bytes | `b'aren\xe2\x80\x99t'` |
| Escapes, by Python or R | `aren\u2019t`, `aren<U+2019>t`, `aren<e2><80><99>t` |
| Mojibake: UTF-8 that was read in another encoding | `arenâ€™t`, `aren‚Äôt` |
| HTML, also with its tags escaped | `not <b>kind</b>`, `not &lt;b&gt;kind&lt;/b&gt;` |

`repair_text` is the definition, and looks at one text alone. ftfy undoes the mojibake, and
`html.parser` the HTML. On real tweets ftfy alone takes 10 µs a text, so `repair_texts` first looks
for signs of mangling in the bytes, which takes 0.06 µs, and passes over the texts that have none.
"""

import ast
import re
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel, wide
from scm_spacy.io.arrow import Strings, bytes_of, string_array
from scm_spacy.io.cells import without_surrogates
from scm_spacy.io.tally import MAX_TEXT_BYTES

# How many bytes are tested for signs at once.
_STRETCH = 1024
# What `repr` writes of bytes: printable ASCII, with these escapes alone.
_BYTES = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-f]{2})*+\1\s*""")
_CUT_BYTES = re.compile(r"""b['"](RT @|.*\\n)""")
_LITERAL = re.compile(r"""[bu](['"])(.*?)\1?""", re.DOTALL)
_DISCORD_EMOJI = re.compile(r"<a?:\w+:\d{15,}>")
_ESCAPES = re.compile(
    r"\\(?:x[c-f][0-9a-f](?:\\x[89a-f][0-9a-f])++|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})"
    r"|<(?:[c-f][0-9a-f]>(?:<[89a-f][0-9a-f]>)++|U\+(?:000[0-9A-F])?[0-9A-F]{4}>)"
)
# Excel for Mac opens CSV as Mac Roman. This finds its punctuation, accents and emoji.
_MAC_TAIL = f"[{bytes(range(0x80, 0xC0)).decode('mac_roman')}]"
_MAC_MOJIBAKE = re.compile(
    f"‚{_MAC_TAIL}{{2}}|[a-zA-Z][√¬]{_MAC_TAIL}|[√¬]{_MAC_TAIL}[a-zA-Z]|\uf8ffü|Ô∏"
)

_ATTRIBUTE = r"""\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_MARKUP = re.compile(
    rf"""<(?P<closing>/)?(?P<name>[a-z][a-z0-9:-]*+)
        (?P<attributes>{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s++[\w-]++)*+)?\s*+/?>
    | (?P<hidden><!--(?:(?!<!--).)*?--> | <!doctype\s[^<>]*+> | <\?xml\s[^<>]*+>
        # The text was cut off inside a tag.
        | <[a-z]++(?:{_ATTRIBUTE})*+\s++(?:href|src|class|style)="[^"<>]*+"?\Z)
    | <""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_ESCAPED_TAG = re.compile(r"&lt;[/!a-zA-Z](?:(?!&[lg]t;)[^<>])*+(?:&gt;|>)")
#: Elements that nobody writes as a placeholder.
_SURE_TAGS = frozenset(
    "b blockquote br div em h1 h2 h3 h4 h5 h6 hr html i img li ol p pre span strong sub sup tbody "  # noqa: SIM905
    "td th thead tr u ul wbr".split()
)
#: Elements whose names are also words. They are tags if they are closed, or have attributes.
_WORD_TAGS = frozenset(
    "a abbr address article aside audio big body button caption center cite code dd del details "  # noqa: SIM905
    "dl dt figcaption figure font footer form head header iframe ins kbd label main mark nav o:p "
    "q s script section small strike style summary table time title tt video".split()
)
#: Elements that do not part words, as in `un<b>kind</b>`.
_INLINE_TAGS = frozenset(
    "a abbr b big cite code del em font i ins kbd mark q s small span strike strong time tt u "  # noqa: SIM905
    "wbr".split()
)
_CODE_TAGS = frozenset(["script", "style"])
# Some corpora have a placeholder in most posts, and this spares them the rest.
_MAY_BE_HTML = re.compile(
    rf"<(?:[/!?]|[\w:-]++\s|(?:{'|'.join(sorted(_SURE_TAGS))})/?>)", re.IGNORECASE
)


def repair_text(text: str) -> str | None:
    """The text as it was written, or None for Python bytes that are not UTF-8."""
    if _BYTES.fullmatch(text):
        try:
            text = ast.literal_eval(text.rstrip()).decode()
        except UnicodeDecodeError:
            return None
    if _CUT_BYTES.match(text) or (("\\" in text or "<" in text) and _ESCAPES.search(text)):
        text = _unescaped(text)
    if not text.isascii() and _has_mojibake_sign(text.encode(errors="surrogatepass") + b"\0"):
        text = _without_mojibake(text)
    shown = _without_html(_DISCORD_EMOJI.sub(" ", text)) if "<" in text else text
    # Among real tags, an escaped one is text that its writer meant to show.
    if shown == text and "&lt;" in text:
        tagged = _ESCAPED_TAG.sub(lambda tag: unescape(tag[0]), text)
        shown = text if (plain := _without_html(tagged)) == tagged else plain
    return shown


def repair_texts(texts: Strings) -> tuple[Strings, list[int]]:
    """The repaired texts, and the rows of those that are beyond repair and stay as they were."""
    # Slices are joined, since Arrow's `take` would import its compute functions.
    pieces: list[Strings] = []
    lost, done = [], 0
    rows = _suspect_rows(texts).tolist()
    olds = [texts[row].as_py() or "" for row in rows]
    news = list(map(repair_text, olds))
    repaired = string_array(news)
    for i, (row, old, new) in enumerate(zip(rows, olds, news, strict=True)):
        if new is None:
            lost.append(row)
        elif new != old:
            pieces += texts.slice(done, row - done), repaired.slice(i, 1)
            done = row + 1
    return pa.concat_arrays([*pieces, texts.slice(done)]) if pieces else texts, lost


def _without_mojibake(text: str) -> str:
    import ftfy

    # Of 34,656 real posts that were read as Mac Roman, ftfy alone leaves 1,913 mangled, not 306.
    if _MAC_MOJIBAKE.search(text):
        with suppress(UnicodeError):
            return text.encode("mac_roman").decode()
    return without_surrogates(ftfy.fix_encoding(text))


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = re.sub(r"[^0-9a-fA-F]", "", escape[0])
        if escape[0][1] in "uU":
            return chr(int(digits, 16))
        return bytes.fromhex(digits).decode(errors="replace")

    if literal := _LITERAL.fullmatch(text):  # It may be cut short.
        text = re.sub(r"\\[nrt]", "\n", literal[2]).replace("\\'", "'")
    elif any(escape[0].startswith("\\") for escape in _ESCAPES.finditer(text)):
        # Some corpora have backslashes for quotation marks, so `\rude` is a word.
        text = re.sub(r"(\\r)?\\n", "\n", text).replace("\\'", "'")
    return without_surrogates(_ESCAPES.sub(character, text))


def _without_html(text: str) -> str:
    """The text that a browser would show. A text with no tags is returned as it is.

    Posts that are not HTML hold `<` too, as in `<user>` or `<points to the window>`, and a parser
    drops such words: it did in 6,504 of 6,621 real posts with a `<`. So all that is not surely a
    tag is escaped first.
    """
    if not _MAY_BE_HTML.search(text):
        return text
    found = list(_MARKUP.finditer(text))
    tags = [(match["name"].lower(), match) for match in found if match["name"]]
    closed = {name for name, tag in tags if tag["closing"]}
    with_attributes = {name for name, tag in tags if tag["attributes"]} - _CODE_TAGS
    names = (
        {name for name, _ in tags if name in _SURE_TAGS} | (closed & _WORD_TAGS) | with_attributes
    )
    if not names and not any(match["hidden"] for match in found):
        return text

    def for_parser(match: re.Match[str]) -> str:
        if (match["name"] or "").lower() in names:
            return match[0]
        return "" if match["hidden"] else f"&lt;{match[0][1:]}"

    parser = _TextParser()
    parser.feed(_MARKUP.sub(for_parser, text))
    parser.close()
    return "".join(parser.parts).strip()


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._in_code = tag in _CODE_TAGS

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        if tag not in _INLINE_TAGS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.parts.append(data)


def _suspect_rows(texts: Strings) -> Array:
    """The rows of all texts that `repair_text` could change, and of a few others."""
    offsets, data = bytes_of(texts)
    rows = np.empty(len(texts), np.int64)
    return rows[: _find_signs(offsets, data, np.empty(_STRETCH, np.uint8), rows)]


@kernel
def _find_signs(offsets: Array, data: Array, marks: Array, rows: Array) -> int:
    """Fill in the `rows` that have a sign, and return their number."""
    count, row, end = 0, 0, wide(offsets[-1])
    for start in range(offsets[0], end, _STRETCH):
        # This loop has no branches, so that a whole register is tested at a time.
        size, found = min(_STRETCH, end - start), np.uint8(0)
        whole = min(size, end - start - 2)
        for i in range(whole):
            a, b, c = data[at(start + i)], data[at(start + i + 1)], data[at(start + i + 2)]
            marks[at(i)] = _starts_markup(a, b) | _starts_mojibake(a, b, c)
            found = np.uint8(found | marks[at(i)])
        for i in range(size if found or whole < size else 0):
            if marks[i] if i < whole else data[start + i] >= 0x80:
                while offsets[row + 1] <= start + i:
                    row += 1
                is_new = count == 0 or rows[count - 1] != row
                if is_new and offsets[row + 1] - offsets[row] <= MAX_TEXT_BYTES:
                    rows[count], count = row, count + 1
    return count


@kernel
def _has_mojibake_sign(data: bytes) -> bool:
    found = False
    for i in range(len(data) - 2):
        found |= _starts_mojibake(data[i], data[i + 1], data[i + 2])
    return found


@inline
def _starts_markup(a: int, b: int) -> bool:
    """Whether two bytes could start a tag, Python bytes or an escape."""
    return (
        ((a == 0x3C) & (b != 0x33) & (b != 0x20))  # <, but for <3
        | ((a == 0x26) & (b == 0x6C))  # &lt;
        | ((a == 0x62) & ((b == 0x27) | (b == 0x22)))  # b' and b"
        | ((a == 0x5C) & ((b == 0x78) | (b == 0x75) | (b == 0x55)))  # \x, \u, \U
    )


@inline
def _starts_mojibake(a: int, b: int, c: int) -> bool:
    """Whether three bytes of UTF-8 could start mojibake by Windows-1252, -1251 or Mac Roman."""
    symbol = (c == 0xC2) | (c == 0xC5) | (c == 0xC6) | (c == 0xCB) | (c == 0xE2) | (c == 0xEF)
    return (
        ((a == 0xC3) & (b <= 0xB4) & symbol)  # A letter up to ô and then a symbol, as in â€
        | ((a == 0xC3) & (b <= 0x83))  # Â, Ã
        | ((a == 0xC2) & ((b < 0xA0) | (b == 0xAC)))  # A control character, ¬
        | ((a == 0xE2) & (b == 0x80) & (c == 0x9A))  # ‚
        | ((a == 0xE2) & (b == 0x88) & (c == 0x9A))  # √
        | ((a == 0xEF) & (b == 0xA3) & (c == 0xBF))  # U+F8FF
        | ((a == 0xD0) & (b == 0x82))  # Ђ
        | ((a == 0xD1) & (b == 0x9F))  # џ
    )
