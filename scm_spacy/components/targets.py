"""Read a Span or a Token as a target: which of its words are the name, and where else that occurs.

The portrayal model masks the name and reads everything else. So in `the lazy Mexican nurses` the
name is `Mexican nurses`: masking `lazy` would hide evidence, and showing `Mexican` would make the
group's identity evidence.
"""

from functools import cache

from spacy.tokens import Span, Token

from scm_spacy.matching.names import find_name, identity_terms
from scm_spacy.pretrained.passages import REACH, Passage

_OPENERS = ("the", "a", "an", "#")
_POSSESSIVES = ("'s", "’s", "'", "’")
_HYPHENS = ("-", "‐", "–")
_PRONOUNS = ("he", "him", "his", "she", "her", "they", "them", "their", "it", "its", "who")
_NOUN_CHUNK = "NP"
#: Dependency labels, of spaCy's English pipelines and of Universal Dependencies.
_COMPOUNDS = ("compound", "flat", "flat:name", "nmod")
_ASIDES = ("relcl", "acl", "acl:relcl", "advcl", "appos")
#: They name a group too, although a projection counts them as evidence.
_GROUPS = (
    *("homeless", "unemployed", "jobless", "disabled", "deaf"),
    *("liberal", "conservative", "left-wing", "right-wing", "republican", "democratic"),
    *("working-class", "middle-class", "upper-class", "single mothers", "single parents"),
    *("poor people", "rich people", "wealthy people", "blind people"),
)
_LONGEST_TERM = 3


def name_in(text: Span | Token) -> Span | None:
    """The words that name the target, or None if there is only white space.

    A Token is a name. So is an entity or another Span with a label, without its article. A noun
    chunk or a plain slice also loses its modifiers, if a tagger or a parser has marked them.
    """
    span = text.doc[text.i : text.i + 1] if isinstance(text, Token) else text
    words = [token for token in span if not token.is_space]
    if not words:
        return None
    if len(words) > 1 and words[-1].lower_ in _POSSESSIVES:
        del words[-1]
    if len(words) > 1 and words[0].lower_ in _OPENERS:
        del words[0]
    name = text.doc[words[0].i : words[-1].i + 1]
    return _without_modifiers(name) if span.label_ in ("", _NOUN_CHUNK) else name


def passage_around(name: Span) -> Passage:
    """The text within `REACH` of a name, with every mention of it there."""
    # `Doc.text` is built anew each time, at a cost that grows with the Doc.
    doc, start, end = name.doc, name.start, name.end
    while start and doc[start].idx > name.start_char - REACH:
        start -= 1
    while end < len(doc) and doc[end].idx < name.end_char + REACH:
        end += 1
    text, offset = doc[start:end].text, doc[start].idx
    focus = name.start_char - offset, name.end_char - offset
    # Another `he` may be someone else.
    others = [] if len(name) == 1 and name[0].lower_ in _PRONOUNS else find_name(text, name.text)
    return Passage(text, sorted({focus, *others}), focus)


def _without_modifiers(phrase: Span) -> Span:
    """The head noun, with the words before it that belong to the name, and no clause after it."""
    doc = phrase.doc
    head = phrase.root if phrase[-1].dep else phrase[-1]
    if not (head.dep or head.pos or head.tag):
        return phrase
    start = head.i
    while start > phrase.start and (size := _joined_to(doc[phrase.start : start + 1])):
        start -= size
    asides = [child.left_edge.i for child in head.rights if child.dep_ in _ASIDES]
    end = min([phrase.end, *asides])
    while end > head.i + 1 and (doc[end - 1].is_punct or doc[end - 1].is_space):
        end -= 1
    return doc[start:end]


def _joined_to(words: Span) -> int:
    """How many of the tokens before the last one belong to the same name as it."""
    last, before = words[-1], words[-2]
    for size in range(min(_LONGEST_TERM, len(words) - 1), 0, -1):
        if words[-1 - size : -1].text.lower() in _group_terms():
            return size
    if before.text in _HYPHENS and len(words) > 2 and not words[-3].whitespace_:
        return 2
    if before.lower_ in ("and", "or") and len(words) > 2:
        return 2 * ({words[-3].lower_, last.lower_} <= _group_terms())
    in_entity = last.ent_iob_ == "I" or before.ent_type_ == "NORP"
    return int(in_entity or _is_noun(before) or words[-2:].text.lower() in _group_terms())


def _is_noun(token: Token) -> bool:
    if token.pos:
        return token.pos_ in ("NOUN", "PROPN")
    return token.tag_.startswith("NN") if token.tag else token.dep_ in _COMPOUNDS


@cache
def _group_terms() -> frozenset[str]:
    return frozenset([*identity_terms(), *_GROUPS])
