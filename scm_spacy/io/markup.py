"""The text of a post that was saved as HTML.

Posts that are not HTML hold `<` too, as in `a < b`, `<3` and placeholders such as `<user>` or
`<time>`. A parser would drop some of these, so it is shown only what is surely a tag.
"""

import re
from html.parser import HTMLParser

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
#: Elements that nobody writes as a placeholder.
_SURE = frozenset(
    "b blockquote br div em h1 h2 h3 h4 h5 h6 hr html i img li ol p pre span strong sub sup tbody "  # noqa: SIM905
    "td th thead tr u ul wbr".split()
)
#: Elements whose names are also words. They are tags if they are closed, or have attributes.
_WORDS = frozenset(
    "a abbr address article aside audio big body button caption center cite code dd del details "  # noqa: SIM905
    "dl dt figcaption figure font footer form head header iframe ins kbd label main mark nav o:p "
    "q s script section small strike style summary table time title tt video".split()
)
#: Elements that do not part words, as in `un<b>kind</b>`.
_INLINE = frozenset(
    "a abbr b big cite code del em font i ins kbd mark q s small span strike strong time tt u "  # noqa: SIM905
    "wbr".split()
)
_CODE = frozenset(["script", "style"])
# Some corpora have a placeholder in most posts, and this spares them the rest.
_HINT = re.compile(rf"<(?:[/!?]|[\w:-]++\s|(?:{'|'.join(sorted(_SURE))})/?>)", re.IGNORECASE)


def html_text(text: str) -> str:
    """The text that a browser would show. A text with no tags is returned as it is."""
    if not _HINT.search(text):
        return text
    found = list(_MARKUP.finditer(text))
    tags = [(match["name"].lower(), match) for match in found if match["name"]]
    closed = {name for name, tag in tags if tag["closing"]}
    with_attributes = {name for name, tag in tags if tag["attributes"]} - _CODE
    names = {name for name, _ in tags if name in _SURE} | (closed & _WORDS) | with_attributes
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
        self._in_code = tag in _CODE

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        if tag not in _INLINE:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.parts.append(data)
