"""The commands that `scripts/grow-lexicon` and `scripts/project-words` run."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import platformdirs
from typer import Option, Typer

import scm_spacy
from open_lexicon.embeddings import Imputed, load_sources
from open_lexicon.ratings import all_ratings, without_descriptions
from open_lexicon.vocabulary import choose_words
from scm_spacy.lexicon.bundled import bundled_file
from scm_spacy.polar.wordnet import find_wordnet

_BATCH_WORDS = 10_000
_DEBIAN = Path("/usr/share/wordnet")
_CACHE = platformdirs.user_cache_path("scm_spacy") / "embeddings"
_OPEN, _POLAR = bundled_file("open-v1-predicted.tsv"), bundled_file("polar-v1.tsv")

Database = Annotated[Path, Option(help="The database folder of WordNet 3.0.")]
Cache = Annotated[Path, Option(help="Where to keep the encoder's embeddings, which take longest.")]
Output = Annotated[Path, Option(help="The table to write.")]

app = Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command("grow-lexicon")
def grow(wordnet: Database = _DEBIAN, cache: Cache = _CACHE, output: Output = _OPEN) -> None:
    """Rebuild the predicted part of open-v1 from its model-labelled ratings."""
    database = find_wordnet(wordnet)
    rated, embeddings = all_ratings(), load_sources(database, cache)
    extension = scm_spacy.extend_lexicon(rated, words=choose_words(database), embeddings=embeddings)
    # The ratings stay in their own file.
    table = without_descriptions(extension.lexicon.to_frame()[len(rated) :])
    table = table.assign(origin="predicted")
    output.write_text(table.to_csv(sep="\t", float_format="%.12g", lineterminator="\n"), "utf-8")
    print(extension.accuracy.to_string(index=False, float_format="{:.3f}".format))
    inflected = table.index.isin(extension.inflections).sum()
    print(f"Wrote {len(table):,} words to {output}; {inflected:,} are inflections of rated words.")


@app.command("project-words")
def project(wordnet: Database = _DEBIAN, cache: Cache = _CACHE, output: Output = _POLAR) -> None:
    """Rebuild polar-v1, the table of projected words, from open-v1's model-labelled ratings."""
    words = sorted(without_descriptions(scm_spacy.load_lexicon().to_frame()).index)
    rated = all_ratings()
    embeddings = Imputed(load_sources(find_wordnet(wordnet), cache), rated.terms)
    projector = scm_spacy.load_projector(embeddings, rated)
    batches = (words[i : i + _BATCH_WORDS] for i in range(0, len(words), _BATCH_WORDS))
    coordinates = np.vstack([projector.project_vectors(embeddings(batch)) for batch in batches])
    table = pd.DataFrame(coordinates, pd.Index(words, name="term"), projector.axes)
    # The regression misses some seeds, so each is moved halfway to its own rating.
    table.update((table + rated.to_frame()[table.columns]) / 2)
    rounded = table.clip(-1, 1).round(3) + 0.0  # Adding zero turns −0 into 0.
    output.write_text(rounded.to_csv(sep="\t", lineterminator="\n"), "utf-8")
    print(f"Wrote {len(table):,} words to {output}.")


if __name__ == "__main__":
    try:
        app()
    except scm_spacy.ScmError as error:
        raise SystemExit(f"Error: {error}") from None
