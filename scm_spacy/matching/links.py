"""Second step of the scan: blank out URLs and @handles, which are not words."""

from scm_spacy.arrays import Array
from scm_spacy.compiled import at, inline, kernel
from scm_spacy.lanes import LANES, find_lane
from scm_spacy.matching import units as u
from scm_spacy.matching.units import code_of, kind_of


def _label(text: str) -> int:
    return int.from_bytes(text.encode(), "big")


_BLANK = u.pack(u.PUNCTUATION, ord("?"))
_AT, _COLON, _DOT, _SLASH, _UNDERSCORE, _LESS, _MORE, _QUOTE = (
    u.pack(u.PUNCTUATION, ord(char)) for char in '@:./_<>"'
)
_SCHEMES = tuple(map(_label, ("http", "https", "ftp")))
_DOMAINS = tuple(map(_label, ("com", "org", "net", "edu", "gov", "io", "uk")))
_WWW = _label("www")
# A word in running text, but the end of most Bluesky and Mastodon handles.
_SOCIAL = _label("social")


@kernel
def blank_links(units: Array) -> None:
    """Turn each URL and handle into punctuation, in place."""
    i = 1
    while i < len(units):
        if i + LANES < len(units):
            i += find_lane(units, i, (_AT, _DOT, _COLON))
        unit = units[at(i)]
        if unit != _AT and unit != _DOT and unit != _COLON:
            i += 1
            continue
        start = end = i
        if unit == _AT:
            end = _handle_end(units, i + 1)
            start = i if end > i + 1 else end
        elif unit == _COLON:
            if units[i + 1] == _SLASH and units[i + 2] == _SLASH:
                for length in (5, 4, 3):
                    if i > length and _read_label(units, i - length, i) in _SCHEMES:
                        start = i - length
                        break
                end = _url_end(units, i)
        elif _in_label(units[i - 1]) and _in_label(units[i + 1]):
            while _in_label(units[start - 1]):
                start -= 1
            last, end = _host(units, start)
            has_path = units[end] == _SLASH
            if _read_label(units, start, i) == _WWW:
                end = _url_end(units, end)
            elif _read_label(units, last, end) in _DOMAINS:
                end = _url_end(units, end) if has_path else end
            elif has_path and end - last == 2 and kind_of(units[last]) == u.LOWER:
                end = _url_end(units, end)
            else:
                start = end
        for j in range(start, end):
            units[j] = _BLANK
        i = max(end, i + 1)


@inline
def _in_label(unit: int) -> bool:
    """Whether a unit may stand in one dotted part of a host name."""
    return (kind_of(unit) <= u.UNCASED and code_of(unit) < 128) or kind_of(unit) == u.HYPHEN


@inline
def _read_label(units: Array, start: int, end: int) -> int:
    """A short ASCII label as one integer, or 0."""
    label = 0
    for i in range(start, end):
        if end - start > 7 or not _in_label(units[i]):
            label = 0
            break
        label = label << 8 | code_of(units[i])
    return label


@inline
def _host(units: Array, start: int) -> tuple[int, int]:
    """The start of the last label, and the end, of the dotted name at `start`."""
    last = end = start
    while _in_label(units[end]):
        end += 1
        if units[end] == _DOT and _in_label(units[end + 1]):
            last = end = end + 1
    return last, end


@inline
def _url_end(units: Array, i: int) -> int:
    while kind_of(units[i]) < u.SPACE and units[i] not in (_LESS, _MORE, _QUOTE):
        i += 1
    return i


@inline
def _handle_end(units: Array, start: int) -> int:
    last, end = _host(units, start)
    domain = _read_label(units, last, end)
    if last == start or not (domain == _SOCIAL or domain in _DOMAINS):
        end = start
        while kind_of(units[end]) <= u.MARK or units[end] == _UNDERSCORE:
            end += 1
    if (
        end > start
        and kind_of(units[end]) == u.APOSTROPHE
        and code_of(units[end + 1]) == ord("s")
        and kind_of(units[end + 2]) > u.MARK
    ):
        end += 2
    return end
