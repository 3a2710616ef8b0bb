"""The folder of DocBins that `spacy train` reads: writing it, and reading it back.

It holds `train.spacy`, `dev.spacy` and perhaps `test.spacy`, with `rows.csv` and `run.json`. A Doc
has its labels in `cats`, and its context and tag in `user_data`. spaCy is imported only on use.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from scm_spacy.detector.data.labels import Cats
from scm_spacy.detector.data.sheets import SPLITS
from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import RECORD, read_record, write_atomically, write_record
from scm_spacy.io.tables.frames import write_csv

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc
    from spacy.training import Example


DOCBINS = tuple(f"{split}.spacy" for split in SPLITS)
#: Where spaCy keeps `doc._.scm_context`.
CONTEXT: Any = ("._.", "scm_context", None, None)
#: Where a Doc keeps the tag that another detector gave it.
TAG = "scm_tag"
#: Marks a reference as development data. Thresholds are tuned on no other.
TUNING = "scm_tune_thresholds"
#: Where a reference has the `context_options` of its file.
_OPTIONS = "scm_context_options"


@dataclass(frozen=True)
class LabelledText:
    text: str
    context: str
    cats: Cats
    tag: str = ""

    def class_among(self, labels: Iterable[str]) -> str:
        """The one of `labels` that has the majority, or "" if none has."""
        return next((label for label in labels if self.cats.get(label, 0) > 0.5), "")


@dataclass(frozen=True)
class DataFolder:
    """What a folder holds. `splits` has the texts of each split."""

    folder: Path
    splits: dict[str, list[LabelledText]]
    language: str
    #: `rows.csv`, which is empty if the folder has none.
    rows: pd.DataFrame

    @property
    def files(self) -> list[Path]:
        return [self.folder / f"{split}.spacy" for split in self.splits]

    def with_tags(self, tags: Mapping[str, Sequence[str]]) -> Self:
        """A copy with these tags on the texts. A split that is not in `tags` has none."""
        splits = {}
        for split, examples in self.splits.items():
            pairs = zip(examples, tags.get(split, [""] * len(examples)), strict=True)
            splits[split] = [replace(example, tag=tag) for example, tag in pairs]
        return replace(self, splits=splits)

    def threads(self, split: str) -> set[str]:
        return set(self.rows["thread"][self.rows["split"] == split])


def write_folder(
    folder: Path,
    splits: Mapping[str, Sequence[LabelledText]],
    tables: Mapping[str, pd.DataFrame],
    record: dict[str, Any],
    language: str,
) -> None:
    """Write the splits, the tables and the record. All the files are replaced, or none."""
    nlp = blank_pipeline(language)
    with ExitStack() as stack:
        for split, examples in splits.items():
            draft = stack.enter_context(write_atomically(folder / f"{split}.spacy"))
            write_docs(examples, draft, nlp)
        for name, table in tables.items():
            write_csv(table, stack.enter_context(write_atomically(folder / f"{name}.csv")))
        write_record(record, stack.enter_context(write_atomically(folder / RECORD)))
    if "test" not in splits:
        # An earlier run's test texts may be in this run's train.
        (folder / "test.spacy").unlink(missing_ok=True)


def write_docs(examples: Sequence[LabelledText], path: Path, nlp: "Language") -> None:
    from spacy.tokens import DocBin

    # Packing user data takes most of the time, even if it is empty, and so does unpacking it.
    docs = DocBin(attrs=["ORTH"], store_user_data=any(x.context or x.tag for x in examples))
    for example in examples:
        doc = make_doc(nlp, example.text, example.context, example.tag)
        doc.cats = example.cats
        docs.add(doc)
    docs.to_disk(path)


def output_names(splits: Iterable[str], *tables: str) -> list[str]:
    """The files written, for the record: a later run may replace these and no others."""
    return [*(f"{split}.spacy" for split in splits), *(f"{name}.csv" for name in tables)]


def read_folder(given: PathInput) -> DataFolder:
    folder = user_path(given)
    paths = {split: folder / f"{split}.spacy" for split in SPLITS}
    paths = {split: path for split, path in paths.items() if path.is_file()}
    if not paths.keys() >= {"train", "dev"}:
        raise ScmError(
            f"{given} does not hold train.spacy and dev.spacy. Give a folder that `scm data "
            "convert` wrote."
        )
    language = read_record(folder).get("settings", {}).get("language", "xx")
    rows = pd.DataFrame(columns=["thread", "split", "doc"])
    if (folder / "rows.csv").is_file():
        rows = pd.read_csv(folder / "rows.csv", dtype=str, keep_default_na=False)
    return DataFolder(folder, {split: read_docs(paths[split]) for split in paths}, language, rows)


def read_docs(path: Path) -> list[LabelledText]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = DocBin().from_disk(path).get_docs(Vocab())
    except (ValueError, KeyError, zlib.error) as error:
        raise ScmError(f"{path} is not a whole DocBin. Convert the corpus again.") from error
    return [
        LabelledText(x.text, x.user_data.get(CONTEXT) or "", x.cats, x.user_data.get(TAG, ""))
        for x in docs
    ]


def context_options(folder: Path) -> dict[str, Any]:
    """The `context` and `fill` that `scm data` made a folder with. Empty if it has no levels."""
    record = read_record(folder)
    settings = record.get("settings", {}) if str(record.get("command")).startswith("data ") else {}
    levels = settings.get("context")
    return {"context": levels, "fill": settings.get("fill", True)} if levels else {}


class ContextCorpus:
    """`scm_spacy.Corpus.v1`: it reads DocBins as spaCy does, but keeps the context and the tag."""

    def __init__(self, path: str | Sequence[str] | None, limit: int, tune: bool) -> None:
        self._paths = [path] if isinstance(path, str | Path) else list(path or ())
        self._limit, self._tune = limit, tune

    def __call__(self, nlp: "Language") -> Iterator["Example"]:
        from spacy.training import Corpus

        if not self._paths:
            raise ScmError("Give the data, as --paths.train train.spacy --paths.dev dev.spacy.")
        for path in map(user_path, self._paths):
            if not (path.is_dir() or (path.is_file() and path.suffix == ".spacy")):
                raise ScmError(
                    f"{path} is not a .spacy file or a folder of them. `scm data convert` makes "
                    "them from a table."
                )
            options = context_options(path.parent) if path.name in DOCBINS else {}
            found = False
            for example in Corpus(path, limit=self._limit)(nlp):
                found = True
                context = doc_context(example.reference)
                if context:
                    example.predicted.user_data[CONTEXT] = context
                    example.reference.user_data[_OPTIONS] = options
                if example.reference.user_data.get(TAG):
                    example.predicted.user_data[TAG] = example.reference.user_data[TAG]
                if self._tune:
                    example.reference.user_data[TUNING] = True
                yield example
            if not found:
                raise ScmError(f"There are no texts in {path}. Check the path.")


def shared_context_options(examples: Sequence["Example"]) -> dict[str, Any] | None:
    """The `context_options` of the examples with a context. None if they differ, or are unknown."""
    found = [eg.reference.user_data.get(_OPTIONS) for eg in examples if doc_context(eg.reference)]
    return found[0] if found and found[0] and found.count(found[0]) == len(found) else None


def doc_context(doc: "Doc") -> str | None:
    context = doc.user_data.get(CONTEXT)
    if not isinstance(context, str | None):
        raise ScmError(f"doc._.scm_context must be a string or None, not {context!r}.")
    return context if context and not context.isspace() else None


def make_doc(nlp: "Language", text: str, context: str | None, tag: str = "") -> "Doc":
    doc = nlp.tokenizer(text)
    doc.user_data |= {key: value for key, value in ((CONTEXT, context), (TAG, tag)) if value}
    return doc


def blank_pipeline(language: str) -> "Language":
    import spacy

    try:
        return spacy.blank(language)
    except ImportError as error:
        raise ScmError(
            f"spaCy cannot load the --language {language!r}. Give a code such as es, or xx for "
            f"any language. ({str(error).splitlines()[0]})"
        ) from None
