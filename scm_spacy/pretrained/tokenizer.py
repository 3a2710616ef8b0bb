"""Turn the text of a post into an encoder's tokens, in the same way for every ready model."""

import html
import unicodedata
from pathlib import Path

import regex

#: A text of up to this many tokens is read whole. A longer one is read in windows.
WINDOW = 96

_URL = regex.compile(r"(?:https?://|\bwww\.(?=\w))\S+|\[URL\]|<url>", regex.I)
_HANDLES = regex.compile(r"(?:(?<!\w)@\w+|\[USER\]|<user>)(?:\s+(?:@\w+|\[USER\]|<user>))*")
_HASHTAG = regex.compile(r"(?<=#)\w+")
_JOINT = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|_")
_SHOUTING = regex.compile(r"\b\p{Lu}{2,}(?:[ ']\p{Lu}+\b)+|\b\p{Lu}{5,}\b")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Emoji_Modifier}\p{Variation_Selector}]")
_EMOJI = regex.compile(r"(\p{Extended_Pictographic})(?:\s*\1)*")
_REPEATS = regex.compile(r"(\D)\1{3,}")
_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")
_ENTITY = regex.compile(r"&#?\w{1,32};")
_MANY_MARKS = regex.compile(r"(\p{M}{8})\p{M}+")


class Tokenizer:
    """An encoder's own tokenizer. Each model's subclass makes its inputs with it."""

    def __init__(self, path: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizer = tokenizers.Tokenizer.from_file(str(path))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._first, self._last = tokenizer.encode("").ids
        # A `<mask>` that someone typed stays text.
        tokenizer.encode_special_tokens = True

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids


def tidy(text: str) -> str:
    """Write a post's links, handles, hashtags, capitals and emoji as the encoder reads best."""
    text = _INVISIBLE.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    # Normalising takes quadratic time on a long run of accents.
    text = unicodedata.normalize("NFKC", _MANY_MARKS.sub(r"\1", text))
    text = _HANDLES.sub("@user", _URL.sub("", text.translate(_QUOTES)))
    text = _HASHTAG.sub(lambda tag: f" {words_of_tag(tag[0])}", text)
    text = _SHOUTING.sub(lambda words: words[0].lower(), text)
    text = _EMOJI.sub(lambda emoji: f" ({unicodedata.name(emoji[1], '').lower()}) ", text)
    words = " ".join(_REPEATS.sub(r"\1\1\1", text).split())
    # RoBERTa's tokens tell a word after a space from one with none before it.
    return f" {words}" if words and text[0].isspace() else words


def words_of_tag(tag: str) -> str:
    """`SmithOut` is `Smith Out`."""
    return _JOINT.sub(" ", tag)
