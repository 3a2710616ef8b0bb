"""Write examples as the DocBins that `spacy train` reads, in a folder with their record."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.datasets.splits import SPLITS
from scm_spacy.datasets.votes import Cats
from scm_spacy.errors import ScmError, listing
from scm_spacy.io.atomic import replacing
from scm_spacy.io.files import PathInput
from scm_spacy.io.frames import write_csv

COMMAND = "data convert"
#: Where spaCy keeps `doc._.scm_context`.
_CONTEXT: Any = ("._.", "scm_context", None, None)
_RECORD, _ROWS = "run.json", "rows.csv"

#: Text, context and cats.
Labelled = tuple[str, str, Cats]


def check_folder(output: PathInput, inputs: Iterable[str]) -> Path:
    """Only the files of an earlier conversion may be replaced."""
    folder = Path(output).expanduser()
    if folder.is_file() or (folder.suffix == ".spacy" and not folder.is_dir()):
        raise ScmError(f"The output {output} names a file. Give a folder: several are written.")
    try:
        ours = json.loads((folder / _RECORD).read_bytes())["command"] == COMMAND
    except (OSError, ValueError, KeyError, TypeError):
        ours = False
    read = {Path(name).expanduser().resolve() for name in inputs}
    paths = [folder / name for name in (*(f"{split}.spacy" for split in SPLITS), _ROWS, _RECORD)]
    if taken := [p for p in paths if p.resolve() in read or (p.exists() and not ours)]:
        raise ScmError(f"Writing to {output} would replace {listing(taken)}. Give another folder.")
    return folder


def write_folder(
    folder: Path,
    sides: Mapping[str, list[Labelled]],
    rows: pd.DataFrame,
    record: dict[str, Any],
    language: str,
) -> None:
    """All the files are replaced, or none."""
    import spacy
    from spacy.tokens import DocBin

    try:
        nlp = spacy.blank(language)
    except ImportError as error:
        raise ScmError(
            f"spaCy cannot load the --language {language!r}. Give a code such as es, or xx for "
            f"any language. ({str(error).splitlines()[0]})"
        ) from None
    with ExitStack() as stack:
        for split, examples in sides.items():
            # Packing even empty user data takes most of the time, here and in each reading.
            any_context = any(context for _, context, _ in examples)
            docs = DocBin(attrs=["ORTH"], store_user_data=any_context)
            for text, context, cats in examples:
                doc = nlp.tokenizer(text)
                doc.cats = cats
                if context:
                    doc.user_data[_CONTEXT] = context
                docs.add(doc)
            docs.to_disk(stack.enter_context(replacing(folder / f"{split}.spacy")))
        write_csv(rows, stack.enter_context(replacing(folder / _ROWS)))
        written = json.dumps(record, indent=2, ensure_ascii=False, default=str)
        stack.enter_context(replacing(folder / _RECORD)).write_text(written, "utf-8")
    if "test" not in sides:
        # An earlier run's test texts may now be in train.
        (folder / "test.spacy").unlink(missing_ok=True)
