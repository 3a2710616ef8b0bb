"""Draw passages for people to rate: `scm sample`."""

from collections.abc import Sequence
from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.workspace import workspace
from scm_spacy.errors import ScmError, listing, logged_warnings
from scm_spacy.io.files import PathInput
from scm_spacy.io.outputs import new_record, output_path, refuse_to_replace, write_record
from scm_spacy.io.tables.base import plain_name
from scm_spacy.keywords import as_list, takes
from scm_spacy.lexicon.dimensions import WCTS
from scm_spacy.lexicon.loading import LexiconInput
from scm_spacy.matching.mentions import ExcludeInput
from scm_spacy.measures.language_fit import warn_of_sample
from scm_spacy.ratings.sheets.blank import (
    OWN_COLUMNS,
    check_output,
    digest,
    rubric,
    write_rubric,
    write_sheet,
)
from scm_spacy.studies.correction.sampling import Draw
from scm_spacy.studies.preparation import Preparation
from scm_spacy.studies.targets import TargetsInput


@takes(PostOptions, DocumentOptions)
def sample_posts(
    posts: PostsInput,
    targets: TargetsInput | None = None,
    *,
    size: int = 100,
    seed: int = 0,
    output: PathInput | None = None,
    by: str | Sequence[str] | None = None,
    rate: str | Sequence[str] | None = None,
    baseline: bool = False,
    keep: str | Sequence[str] | None = None,
    exclude: ExcludeInput | None = None,
    window: int | None = None,
    lexicon: "LexiconInput | None" = None,
    lemmas: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Draw a random sample of a study's passages, for people to rate.

    Give the study's own inputs, targets, filters and unit. Then give the filled sheet to `study`,
    as `ratings`.

    Args:
        posts: A file, a folder or a pattern, or a list of them; or a DataFrame or a Series.
        targets: The study's targets, in any form that `study` takes. With none, give its `by`.
        size: How many passages to draw for each target, and with `by`, in each cell.
        seed: The same seed gives the same sample. To add to a sample, draw with another.
        output: An `.xlsx` or `.csv` file for the sheet. The rubric goes to `OUTPUT.rubric.html`. A
            sheet that has been changed is never replaced.
        by: Columns in whose cells to draw `size` passages each. The study may have another `by`.
        rate: The empty columns to rate: by default `warmth`, `competence`, `trust` and
            `sociability`. Give `stereotype` for the detector, or the name of any other measure.
        baseline: Also draw from all passages, as the target `(all)`.
        keep: Columns of the input to show the raters, such as the subject of each text.
        exclude: The study's `exclude`.
        window: The study's `window`, with which a long text stays whole. Raters see all of it.
        lexicon: The study's lexicon, if it is not English. Its language decides what is a mention.
        lemmas: The study's `lemmas`, which outside English apply to targets too.

    Returns:
        The sheet, in random order: `id`, `target`, the unmasked `text`, the columns to rate, and a
        `key` by which the study finds the passage. It shows no score. `.attrs` has the `rubric`,
        in Markdown, and the `record` of the run.

    Raises:
        ScmError: If an input or an option is at fault.
    """
    rate, keep = (list(dict.fromkeys(as_list(x))) for x in (rate or WCTS, keep))
    _check(size, seed, rate, keep)
    with ExitStack() as stack:
        warnings = stack.enter_context(logged_warnings())
        options |= {"lexicon": lexicon, "lemmas": lemmas}
        prepared = Preparation(targets, options | {"by": by, "exclude": exclude, "window": window})
        path, space = None if output is None else output_path(output), None
        endings = ("", ".rubric.html", ".run.json", ".rejects.jsonl")
        written = [Path(f"{path}{ending}") for ending in endings] if path else []
        inputs = prepared.open(posts, written)
        if path:
            refuse_to_replace(written, inputs.named, prepared.files)
            check_output(path, written[2])
            work = path.with_name(f".{path.name}.scm-work")
            space = stack.enter_context(workspace(work, path, prepared.reading.elsewhere))
        every = baseline or not prepared.design.targets
        prepared.carry(dict.fromkeys(keep, "--keep"), all_texts=every)
        run = prepared.run(prepared.reading.execution(space, written[3].name if space else ""))
        draw = Draw(prepared, int(size), int(seed), baseline=baseline)
        sheet = draw.sheet(run, keep)
        warn_of_sample(prepared.lexicon.matcher.lexicon, sheet["text"].dropna().tolist())
        for position, name in enumerate(rate, list(sheet.columns).index("text") + 1):
            sheet.insert(position, name, np.nan)

        if path and space:
            write_sheet(sheet, rate, space.drafts / path.name)
            write_rubric(rate, space.drafts / written[1].name)
        design = prepared.design
        settings = {"size": size, "seed": seed, "rate": rate, "baseline": baseline, "keep": keep}
        settings |= {x: getattr(design, x) for x in ("targets", "by", "exclude", "window")}
        settings |= {
            "lexicon_language": prepared.lexicon.matcher.lexicon.language,
            "lemmas": lemmas,
        }
        settings |= {**run.settings(), "filters": prepared.reading.filters()}
        record = new_record(
            "sample", warnings, settings=settings, sample=draw.record(), **run.record()
        )
        if path and space:
            record["sha256"] = digest(space.drafts / path.name)
            write_record(record, space.drafts / written[2].name)
            space.publish(path.parent, written[2].name, [written[3].name])
    sheet.attrs = {"record": record, "rubric": rubric(rate)}
    return sheet


def _check(size: object, seed: object, rate: list[str], keep: list[str]) -> None:
    if not isinstance(size, Integral) or size < 1:
        raise ScmError(f"--size is {size!r}. Give a number of passages, such as 100.")
    if not isinstance(seed, Integral):
        raise ScmError(f"--seed is {seed!r}. Give a whole number.")
    own = set(map(plain_name, OWN_COLUMNS))
    for option, names, taken in (
        ("--rate", rate, own),
        ("--keep", keep, own | set(map(plain_name, (*rate, *WCTS)))),
    ):
        clash = [name for name in names if plain_name(name) in taken or not name.strip()]
        if clash:
            raise ScmError(f"{option} {listing(clash)} cannot be a further column of the sheet.")
