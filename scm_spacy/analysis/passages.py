"""Unpack what the workers found into passages, and say which group each counts toward."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from scm_spacy.arrays import Array
from scm_spacy.io.arrow import numbers_of


@dataclass(frozen=True)
class Passages:
    """A passage is a whole post, or the window around one target in a post."""

    #: Shape (passages, columns), as `CotermScorer` orders them.
    counts: Array
    #: Passage `p` has the term codes `terms[first_term[p]:first_term[p + 1]]`.
    first_term: Array
    terms: Array
    #: Each use of a passage: which passage, of which post, and toward which slot of `Totals`.
    used: Array
    posts: Array
    slots: Array
    #: How many of the posts mention any target.
    mentioning: int

    @classmethod
    def of(cls, batch: pa.RecordBatch, targets: int, counted: Array) -> "Passages":
        """Posts that are not `counted` are put to no use."""
        every = np.arange(len(batch))
        mentions = _values(batch["targets"].value_lengths())
        mentioning = np.repeat(every, mentions)
        named = _flat(batch["targets"]).astype(np.int64) + 1
        counts = [_flat(batch["counts"]).reshape(len(batch), -1)]
        sizes, terms = [_values(batch["terms"].value_lengths())], [_flat(batch["terms"])]
        # A post counts once toward all posts, and once toward each target that it mentions.
        uses = [(every, every, np.zeros_like(every)), (mentioning, mentioning, named)]
        if "window_counts" in batch.schema.names:
            counts.append(_flat(batch["window_counts"]).reshape(-1, counts[0].shape[1]))
            sizes.append(_flat(batch["window_sizes"]))
            terms.append(_flat(batch["window_terms"]))
            windows = len(batch) + np.arange(len(named))
            uses[1:] = [(windows, mentioning, named), (mentioning, mentioning, named + targets)]
        used, posts, slots = (np.concatenate(column) for column in zip(*uses, strict=True))
        if not counted.all():
            wanted = counted[posts]
            used, posts, slots = used[wanted], posts[wanted], slots[wanted]
        return cls(
            np.concatenate(counts, dtype=np.int32),
            np.cumsum(np.concatenate([[0], *sizes])),
            np.concatenate(terms, dtype=np.int32),
            used,
            posts,
            slots,
            int(np.count_nonzero(mentions * counted)),
        )


def _values(array: pa.Array) -> Array:
    return numbers_of(array, array.type.to_pandas_dtype())


def _flat(lists: pa.Array) -> Array:
    return _values(lists.flatten())
