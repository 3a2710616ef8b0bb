"""All the samples in these tests are invented."""

import warnings
from types import SimpleNamespace

import pytest

from scm_spacy import convert_corpus
from scm_spacy.errors import ScmWarning


@pytest.fixture
def convert(write, tmp_path):
    """Convert the text of a CSV, or other inputs, and read the DocBins back."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    def convert(inputs, **options):
        inputs = write("corpus.csv", inputs) if isinstance(inputs, str | bytes) else inputs
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ScmWarning)
            # The multilingual tokenizer is the quickest to build.
            result = convert_corpus(inputs, tmp_path / "out", **{"language": "xx"} | options)
        sides = {
            path.stem: list(DocBin().from_disk(path).get_docs(Vocab()))
            for path in sorted((tmp_path / "out").glob("*.spacy"))
        }
        docs = [doc for side in sides.values() for doc in side]
        key = ("._.", "scm_context", None, None)
        return SimpleNamespace(
            **vars(result),
            sides=sides,
            texts={split: [doc.text for doc in side] for split, side in sides.items()},
            cats={doc.text: doc.cats for doc in docs},
            contexts={doc.text: doc.user_data[key] for doc in docs if key in doc.user_data},
            problems=result.record["problems"],
            warnings="\n".join(result.record["warnings"]),
        )

    return convert
