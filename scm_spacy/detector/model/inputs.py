"""What the encoder reads: a text and its context as one sequence of wordpieces.

As in Pastells et al. (section 3.2), the sequence is `text [SEP] context`, in the layout of the
encoder's own sentence pairs. What does not fit in `max_length` is cut from the context first.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from scm_spacy.errors import ScmError, warn

#: Whether a text was cut, and whether its context was.
Cut = tuple[bool, bool]


class Pair(NamedTuple):
    text: str
    context: str | None = None
    #: Another detector's label. It follows the text, and stays if the text is cut.
    tag: str = ""


@dataclass(frozen=True)
class Wordpieces:
    ids: list[int]
    segments: list[int]
    #: How many pieces come before the context.
    text_end: int
    cut: Cut


class PairEncoder:
    """Lays pairs out as the tokenizer does, but cuts the whole context before any of the text.

    No truncation strategy of the tokenizer does that: `only_second` fails on a long text.
    """

    def __init__(self, tokenizer: Any, max_length: int, *, lowercase: bool = False) -> None:
        self._tokenizer, self._max_length, self._lowercase = tokenizer, max_length, lowercase
        self._single, self._pair = self._template("a"), self._template("a", "b")
        too_few = tokenizer.num_special_tokens_to_add(pair=True) + 1
        if max_length <= too_few:
            raise ScmError(f"max_length must be more than {too_few} wordpieces.")

    def __call__(self, pairs: Sequence[Pair]) -> list[Wordpieces]:
        # Replies often share a context, which is then split once.
        rows = [(text, context or "", tag and f" {tag}") for text, context, tag in pairs]
        strings = list({string: None for row in rows for string in row})
        split = dict(zip(strings, self._split(strings), strict=True))
        return [self._join(*(split[string] for string in row)) for row in rows]

    def _split(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        # A "[SEP]" or "</s>" that someone typed is text, and must not end the segment.
        encoded = self._tokenizer(
            [text.lower() for text in texts] if self._lowercase else texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        return list(encoded["input_ids"])

    def _template(self, *texts: str) -> list[tuple[int | None, int]]:
        """The id and segment of each special piece, with an id of None for each whole text."""
        sample = self._tokenizer(
            *texts, return_special_tokens_mask=True, return_token_type_ids=True
        )
        lengths = (len(ids) for ids in self._split(list(texts)))
        template, place = [], 0
        while place < len(sample["input_ids"]):
            special = sample["special_tokens_mask"][place]
            piece = sample["input_ids"][place] if special else None
            template.append((piece, sample["token_type_ids"][place]))
            place += 1 if special else next(lengths)
        return template

    def _join(self, text: list[int], context: list[int], tag: list[int]) -> Wordpieces:
        room = self._max_length - (len(self._single) - 1)
        kept_text = (text[: max(0, room - len(tag))] + tag)[:room]
        room_for_context = self._max_length - (len(self._pair) - 2) - len(text) - len(tag)
        kept_context = context[: max(0, room_for_context)]
        parts = iter([kept_text, kept_context])
        ids: list[int] = []
        segments: list[int] = []
        starts = []
        for special, segment in self._pair if kept_context else self._single:
            if special is None:
                starts.append(len(ids))
            part = next(parts) if special is None else [special]
            ids += part
            segments += [segment] * len(part)
        text_end = starts[1] if kept_context else len(ids)
        return Wordpieces(
            ids, segments, text_end, (kept_text != text + tag, kept_context != context)
        )


def sub_batches(lengths: Sequence[int], max_pieces: int, max_padding: int) -> list[list[int]]:
    """Group the indices of texts of similar length, so that the encoder reads little padding.

    A group holds at most `max_pieces` wordpieces once padded (or one text), of which at most
    `max_padding` are padding: past that, another call of the encoder is the cheaper choice.
    """
    groups: list[list[int]] = []
    longest = padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        padding += longest - lengths[index]
        if groups and padding <= max_padding and (len(groups[-1]) + 1) * longest <= max_pieces:
            groups[-1].append(index)
        else:
            groups.append([index])
            longest, padding = lengths[index], 0
    return groups


class CutLog:
    """Counts the texts and contexts that the detector `name` has cut while predicting."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.counts: Counter[str] = Counter()
        #: The list that `recording_cuts` is filling, if any.
        self.recorded: list[Cut] | None = None

    def add(self, cuts: Sequence[Cut]) -> None:
        counts = count_cuts(cuts)
        if self.recorded is not None:
            self.recorded += cuts
        elif counts["texts"] and not self.counts["texts"]:
            warn(
                f"{self._name} reads only the start of a text that is longer than max_length. "
                f"nlp.get_pipe({self._name!r}).truncated counts them."
            )
        self.counts.update(counts)


@contextmanager
def recording_cuts(detectors: Iterable[Any]) -> Iterator[list[list[Cut]]]:
    """Collect, for each detector, the cut of each text. The caller then gives the warning."""
    logs: dict[CutLog, list[Cut]] = {detector.cut_log: [] for detector in detectors}
    for log, recorded in logs.items():
        log.recorded = recorded
    try:
        yield list(logs.values())
    finally:
        for log in logs:
            log.recorded = None


def count_cuts(cuts: Sequence[Cut]) -> Counter[str]:
    return Counter(
        read=len(cuts),
        texts=sum(text for text, _ in cuts),
        contexts=sum(context for _, context in cuts),
    )


def warn_of_cuts(cuts: Sequence[Cut], what: str) -> None:
    counts = count_cuts(cuts)
    if counts["texts"] or counts["contexts"]:
        warn(
            f"Of {counts['read']:,} {what}, {counts['contexts']:,} had their context cut and "
            f"{counts['texts']:,} were cut themselves. Raise max_length to read more."
        )
