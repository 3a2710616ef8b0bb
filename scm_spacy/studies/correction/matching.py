"""Find the passage that each rated row is of, as the study's pass goes by.

A row of our own sheet is found by its key, and a row of a plain table by its id. Only the passages
that some row may mean are kept, so memory grows with the ratings and not with the corpus.
"""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.arrays import Array
from scm_spacy.corpus.copies import joint_hashes, name_hashes
from scm_spacy.errors import ScmError, listing, warn
from scm_spacy.io.arrow import string_array
from scm_spacy.io.cells import is_missing_name, is_rounded_id, whole_number
from scm_spacy.ratings.answers import origin, tidy
from scm_spacy.studies.correction.sampling import id_hashes, places_of, words_of
from scm_spacy.studies.scorer import Batch

#: Where one id stands for more passages than this, the others are not kept.
_MOST_CANDIDATES = 50
_SAME_OPTIONS = "Give the inputs, targets, filters and unit that the sample was drawn with."
#: A spreadsheet keeps 15 digits of a number, and may write zeros for the others.
_ZEROED_ID = re.compile(r"\d{15}00+")
_Passage = dict[str, Any]


class RowMatcher:
    """`entries` are those of `FilledSheets`, and `targets` the names of the slots."""

    def __init__(self, entries: pd.DataFrame, targets: list[str]) -> None:
        self._entries, self._targets = entries, targets
        self.slots = np.array([self._slot(entry) for _, entry in entries.iterrows()])
        written = zip(entries["key"], entries["row"], entries["passage"], strict=True)
        rows, places = np.array([(x.row, x.place) if x else (a, b) for x, a, b in written]).T
        ids = name_hashes(string_array(entries["id"].tolist()))
        self._by_row, self._by_id = joint_hashes(rows, places), joint_hashes(ids, places)
        self._wanted = np.union1d(self._by_row, self._by_id)
        self._found: dict[tuple[int, int], list[_Passage]] = {}

    def _slot(self, entry: pd.Series) -> int:
        name = entry["target"]
        if not name and len(self._targets) <= 2:
            return len(self._targets) - 1
        for same in (str, lambda text: whole_number(tidy(text)).casefold()):
            slots = [n for n, target in enumerate(self._targets) if same(target) == same(name)]
            if len(slots) == 1:
                return slots[0]
        fault = f"the target {name!r} is not in this study" if name else "the row has no target"
        raise ScmError(
            f"{origin(entry)}: {fault}. A rating counts only for the target that it was drawn "
            f"for. Give one of {listing(self._targets, 20)} under `target`, or add it to the study."
        )

    def add(self, batch: Batch, columns: dict[str, Array]) -> list[tuple[int, _Passage]]:
        """`columns` has what to keep of each use. Return the uses that were kept."""
        added = []
        scored, places, words = batch.scored, places_of(batch), words_of(batch)
        # An entry that gives no place may mean any passage of its document.
        for names in (scored.numbers, id_hashes(batch)):
            for hashes in (joint_hashes(names, places), joint_hashes(names, 0 * places)):
                for use in np.flatnonzero(np.isin(hashes, self._wanted)[batch.posts]).tolist():
                    post, slot = int(batch.posts[use]), int(batch.slots[use])
                    kept = self._found.setdefault((int(hashes[post]), slot), [])
                    if len(kept) == _MOST_CANDIDATES:
                        continue
                    name, row = scored.scores["id"][post].as_py(), int(scored.numbers[post])
                    kept.append(
                        {
                            "id": str(row) if is_missing_name(name or "") else name,
                            "has_id": not is_missing_name(name or ""),
                            "row": row,
                            "passage": int(places[post]),
                            "slot": slot,
                            "words": int(words[post]),
                            "text": scored.scores["text"][post].as_py() or "",
                            **{name: values[use].copy() for name, values in columns.items()},
                        }
                    )
                    added.append((use, kept[-1]))
        return added

    def passages(self) -> list[_Passage]:
        """The passage of each entry. Stop at the first that has none, and count the others."""
        # If the posts were put in another order, only their ids can find them.
        self._same_order = all(
            any(_has_words(x, key) for x in self._found.get((int(hashed), 0), []))
            for key, hashed in zip(self._entries["key"], self._by_row, strict=True)
            if key
        )
        found = [self._passage(n, x) for n, x in enumerate(self._entries.to_dict("records"))]
        faults = [(n, fault) for n, fault in enumerate(found) if isinstance(fault, str)]
        if faults:
            number, fault = faults[0]
            others = f" {len(faults):,} of the {len(found):,} rated rows are at fault."
            place = origin(self._entries.iloc[number])
            raise ScmError(f"{place}: {fault}{others * (len(faults) > 1)}")
        passages = [passage for passage in found if isinstance(passage, dict)]
        # With only a number to go by, a count from 0 would give each rating to another post.
        unchecked = self._entries["key"].isna() & (self._entries["text"] == "")
        if (unchecked & ~np.array([passage["has_id"] for passage in passages])).any():
            warn(
                "The rated posts have no ids, so the ratings were matched by row number, from 1. "
                "A pandas index starts at 0. To have the match checked, add the column `text`."
            )
        return passages

    def _passage(self, number: int, entry: dict[Any, Any]) -> _Passage | str:
        """The entry's passage, or else what is wrong."""
        slot, name = int(self.slots[number]), entry["id"]
        found = self._candidates(number, entry, slot)
        what = f"the id {name[:40]!r}" if name else "this row number"
        if not found and not entry["key"] and (is_rounded_id(name) or _ZEROED_ID.fullmatch(name)):
            return (
                f"a spreadsheet has rounded {what}. Restore the ids as text, or keep the column "
                "`key` that scm sample writes."
            )
        if not found and self._candidates(number, entry, 0):
            target = self._targets[slot]
            return f"the passage with {what} does not mention {target!r}. {_SAME_OPTIONS}"
        if not found:
            also = " and its key" if entry["key"] else f" and the place {entry['passage']}"
            also *= bool(entry["key"] or entry["passage"])
            return f"this study has no passage with {what}{also}. {_SAME_OPTIONS}"
        if 1 < len(found) < _MOST_CANDIDATES and not entry["key"]:
            found = [x for x in found if tidy(x["text"]) == tidy(entry["text"])] or found
        if len(found) > 1:
            return (
                f"several passages have {what}. Tell them apart by the columns `row` and "
                "`passage`, as scm concordance gives them, or draw the sample with scm sample."
            )
        if not _may_be_same_text(entry["text"], found[0]["text"]):
            return (
                f"the text is not that of the passage with {what}. If only some columns were "
                "sorted, restore the sheet. If the text was changed on purpose, remove its column."
            )
        return found[0]

    def _candidates(self, number: int, entry: dict[Any, Any], slot: int) -> list[_Passage]:
        key, name = entry["key"], entry["id"]
        by_row, by_id = (
            [x for x in self._found.get((int(hashes[number]), slot), []) if _has_words(x, key)]
            for hashes in (self._by_row, self._by_id)
        )
        by_key = [x for x in by_row if key and _may_be_same_id(name, x["id"])]
        if key and self._same_order:
            return by_key
        # One post that is missing must not put the fault on every row whose id was rounded.
        return [x for x in by_row if name in ("", x["id"])] or by_id or by_key


def _has_words(passage: _Passage, key: Any) -> bool:
    return key is None or bool(passage["words"] == key.words)


def _may_be_same_id(written: str, true: str) -> bool:
    """A spreadsheet rounds long numbers, drops leading zeros, and rewrites what is like a date."""
    true = true.strip()
    if written.casefold() in ("", true.casefold()) or re.fullmatch(r"\d+([-/:. T]\d+)+", true):
        return True
    try:
        numbers = float(written.replace(",", ".")), float(true)
    except ValueError:
        return bool(re.fullmatch(r"(?i)[a-z]{3,9}[- ]?\d{1,4}", true) and "-" in written)
    return math.isclose(*numbers, rel_tol=0.05 if is_rounded_id(written) else 1e-14)


def _may_be_same_text(written: str, true: str) -> bool:
    """Saving may cut a text or mangle what is not ASCII, and a researcher may mask some names."""
    words = re.findall("[a-z]{2,}", written.lower())
    known = set(re.findall("[a-z]{2,}", true.lower()))
    return len(words) < 3 or 2 * sum(word in known for word in words) >= len(words)
