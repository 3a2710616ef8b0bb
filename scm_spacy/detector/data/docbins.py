"""The folder of DocBins that `spacy train` reads.

Reads DocBins as `spacy.Corpus.v1` does, but keeps the context and the tag.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example

from scm_spacy.detector.data.labels import Cats
from scm_spacy.detector.data.sheets import SPLITS
from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import RECORD, read_record, write_atomically, write_record
from scm_spacy.io.tables.frames import write_csv

DOCBINS = tuple(f"{split}.spacy" for split in SPLITS)
#: Where spaCy keeps `doc._.scm_context`.
CONTEXT: Any = ("._.", "scm_context", None, None)
#: Where a Doc keeps the tag that another detector gave it.
TAG = "scm_tag"


@dataclass(frozen=True)
class Labelled:
    text: str
    context: str
    cats: Cats
    tag: str = ""


@dataclass(frozen=True)
class Data:
    """What a folder holds."""

    folder: Path
    sides: dict[str, list[Labelled]]
    language: str
    #: `rows.csv`, which is empty if the folder has none.
    rows: pd.DataFrame

    @property
    def files(self) -> list[Path]:
        return [self.folder / f"{split}.spacy" for split in self.sides]


def read_folder(given: PathInput) -> Data:
    folder = user_path(given)
    paths = {split: path for split in SPLITS if (path := folder / f"{split}.spacy").is_file()}
    if not paths.keys() >= {"train", "dev"}:
        raise ScmError(
            f"{given} does not hold train.spacy and dev.spacy. Give a folder that `scm data "
            "convert` wrote."
        )
    language = read_record(folder).get("settings", {}).get("language", "xx")
    rows = pd.DataFrame(columns=["thread", "split", "doc"])
    if (folder / "rows.csv").is_file():
        rows = pd.read_csv(folder / "rows.csv", dtype=str, keep_default_na=False)
    return Data(folder, {split: read_docs(path) for split, path in paths.items()}, language, rows)


def context_options(folder: Path) -> dict[str, Any]:
    """The `context` and `fill` that `scm data` made a folder with. Empty if it has no levels."""
    record = read_record(folder)
    settings = record.get("settings", {}) if str(record.get("command")).startswith("data ") else {}
    levels = settings.get("context")
    return {"context": levels, "fill": settings.get("fill", True)} if levels else {}


def read_docs(path: Path) -> list[Labelled]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = DocBin().from_disk(path).get_docs(Vocab())
    except (ValueError, KeyError, zlib.error) as error:
        raise ScmError(f"{path} is not a whole DocBin. Convert the corpus again.") from error
    return [
        Labelled(doc.text, doc.user_data.get(CONTEXT) or "", doc.cats, doc.user_data.get(TAG, ""))
        for doc in docs
    ]


def write_docs(examples: Sequence[Labelled], path: Path, nlp: Any) -> None:
    from spacy.tokens import DocBin

    # Packing even empty user data takes most of the time, here and in each reading.
    docs = DocBin(attrs=["ORTH"], store_user_data=any(x.context or x.tag for x in examples))
    for example in examples:
        doc = nlp.tokenizer(example.text)
        doc.cats = example.cats
        for key, value in ((CONTEXT, example.context), (TAG, example.tag)):
            if value:
                doc.user_data[key] = value
        docs.add(doc)
    docs.to_disk(path)


def blank(language: str) -> Any:
    import spacy

    try:
        return spacy.blank(language)
    except ImportError as error:
        raise ScmError(
            f"spaCy cannot load the --language {language!r}. Give a code such as es, or xx for "
            f"any language. ({str(error).splitlines()[0]})"
        ) from None


def outputs(sides: Iterable[str], *tables: str) -> list[str]:
    """For the record, so that a later run takes no file of the user's for its own."""
    return [*(f"{split}.spacy" for split in sides), *(f"{name}.csv" for name in tables)]


def write_folder(
    folder: Path,
    sides: Mapping[str, Sequence[Labelled]],
    tables: Mapping[str, pd.DataFrame],
    record: dict[str, Any],
    language: str,
) -> None:
    """All the files are replaced, or none."""
    nlp = blank(language)
    with ExitStack() as stack:
        for split, examples in sides.items():
            write_docs(
                examples, stack.enter_context(write_atomically(folder / f"{split}.spacy")), nlp
            )
        for name, table in tables.items():
            write_csv(table, stack.enter_context(write_atomically(folder / f"{name}.csv")))
        write_record(record, stack.enter_context(write_atomically(folder / RECORD)))
    if "test" not in sides:
        # An earlier run's test texts may now be in train.
        (folder / "test.spacy").unlink(missing_ok=True)


#: Marks a reference as development data. Thresholds are tuned on no other.
TUNING = "scm_tune_thresholds"
#: Where a reference has the `context_options` of its file.
_OPTIONS = "scm_context_options"


def doc_context(doc: Doc) -> str | None:
    context = doc.user_data.get(CONTEXT)
    if not isinstance(context, str | None):
        raise ScmError(f"doc._.scm_context must be a string or None, not {context!r}.")
    return context if context and not context.isspace() else None


def shared_context_options(examples: Sequence[Example]) -> dict[str, Any] | None:
    """Those of all the examples that have a context. None if they differ, or are not known."""
    found = [eg.reference.user_data.get(_OPTIONS) for eg in examples if doc_context(eg.reference)]
    return found[0] if found and found[0] and found.count(found[0]) == len(found) else None


class ContextCorpus:
    def __init__(self, path: str | Sequence[str] | None, limit: int, tune: bool) -> None:
        self._paths = [path] if isinstance(path, str | Path) else list(path or ())
        self._limit, self._tune = limit, tune

    def __call__(self, nlp: Language) -> Iterator[Example]:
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
                if context := doc_context(example.reference):
                    example.predicted.user_data[CONTEXT] = context
                    example.reference.user_data[_OPTIONS] = options
                if tag := example.reference.user_data.get(TAG):
                    example.predicted.user_data[TAG] = tag
                if self._tune:
                    example.reference.user_data[TUNING] = True
                yield example
            if not found:
                raise ScmError(f"There are no texts in {path}. Check the path.")
