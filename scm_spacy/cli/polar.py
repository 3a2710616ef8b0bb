"""`scm polar`, and the options that choose a projection in other commands."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import scm_spacy
from scm_spacy.cli.options import Json, Negators, OptionalFolder, Plot, Scale, column
from scm_spacy.cli.printing import (
    prepare_plot,
    say,
    say_outputs,
    say_projection,
    show,
    show_json,
    show_table,
)
from scm_spacy.errors import ScmError
from scm_spacy.keywords import takes

if TYPE_CHECKING:
    import pandas as pd

app = Typer(no_args_is_help=True, help="Project words and groups onto warmth and competence.")
_TABLE_HELP = "The table to print: groups, words, clusters, agreement, pairs, means or strategies."

Embeddings = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|DIR",
        help="A spaCy pipeline with vectors, or a sentence encoder. Repeat it to join several.",
    ),
]
Pairs = Annotated[
    str, Argument(metavar="INPUT", help="A table with a group and a word per row, or StereoSet.")
]


def _axis_options(
    *,
    embeddings: Embeddings = None,
    seeds: Annotated[
        list[str] | None,
        Option(
            metavar="PATH|NAME",
            help="Your own poles, a lexicon, or the seeds of Nicolas et al. Repeat it to pool "
            "several. The default seeds are model-labelled.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="ridge|centred|paper", help="How to fit the axes. The default is ridge."),
    ] = None,
) -> None:
    """The options that choose the axes."""


@takes(_axis_options)
def projection_options(
    *,
    polar: Annotated[bool, Option("--polar", help="Also project each post onto the axes.")] = False,
) -> None:
    """The options of `scm score` and `scm coterms` that add a projection."""


def _negation_options(
    *,
    negation: Annotated[
        int | None,
        Option(metavar="N", help="How many words a negator reaches: 5 by default, 0 for none."),
    ] = None,
    negators: Negators = None,
) -> None:
    """The options that `words` and `validate` share."""


def _group_options(
    *,
    max_distance: Annotated[
        float, Option(help="Discard words beyond this cosine distance from the mean; 2 keeps all.")
    ] = 0.6,
    demographic: Annotated[
        str | None,
        Option(metavar="FILE|none", help="Words to leave out. The default list is model-labelled."),
    ] = None,
    wordnet: Annotated[
        str | None, Option(metavar="DIR", help="WordNet's database, if it is not in a usual place.")
    ] = None,
    group_column: Annotated[str | None, column("group")] = None,
    word_column: Annotated[str | None, column("word")] = None,
    anti_column: Annotated[str | None, column("anti-stereotype")] = None,
    count_column: Annotated[str | None, column("count")] = None,
) -> None:
    """The options that `groups` and `counter` share."""


@app.command()
@takes(_axis_options, _negation_options)
def words(
    words: Annotated[
        list[str], Argument(metavar="WORD...", help="Words, or phrases and sentences in quotes.")
    ],
    output: Plot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find the coordinates of words or sentences, and plot them."""
    save = prepare_plot(output, options.get("seeds"), options.get("negators"))
    table = scm_spacy.polar_words(words, **options)
    say_projection(table.attrs["record"]["projection"])
    (show_json if as_json else show_table)(table)
    if save:
        axes = table.attrs["record"]["projection"]["axes"]
        if len(axes) < 2:
            raise ScmError(f"A plot needs two axes, and the seeds give only {axes[0]}.")
        save(scm_spacy.plot_plane(table, y=axes[0], x=axes[1]))


@app.command()
@takes(_axis_options, _negation_options)
def validate(
    lexicon: Annotated[
        str, Argument(help="A lexicon, a table of poles, or sentences with a Target column.")
    ],
    scale: Scale = None,
    hold_out: Annotated[
        bool,
        Option("--hold-out", help="Test on seeds too, refitting without them a fold at a time."),
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Test the projection on words or sentences whose values are known."""
    table = scm_spacy.polar_validate(lexicon, scale=scale, hold_out=hold_out, **options)
    say_projection(table.attrs["record"]["projection"])
    (show_json if as_json else show_table)(table)


@app.command()
@takes(_axis_options, _group_options)
def groups(
    pairs: Pairs,
    output: OptionalFolder = None,
    table: Annotated[str, Option(metavar="NAME", help=_TABLE_HELP)] = "groups",
    cluster_distance: Annotated[
        float, Option(help="Join words into a cluster up to this mean distance.")
    ] = 0.6,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Locate groups by the stereotype words given for them, and classify anti-stereotypes."""
    result = scm_spacy.polar_groups(
        pairs, output=output, table=table, cluster_distance=cluster_distance, **options
    )
    if as_json:
        show_json(result)
    elif table in ("agreement", "strategies"):
        percentages = result.select_dtypes(float).map("{:.1f}".format, na_action="ignore")
        show_table(result.assign(**{name: percentages[name] for name in percentages.columns}))
    else:
        _show_with_lists(result)
    record = result.attrs["record"]
    _say_summary(record)
    found = record["agreement"]
    if found:
        say(
            f"{found['agree']} of {found['groups']} groups lie in the quadrant expected from "
            "surveys (Fraser et al. 2021, section 4.2)."
        )
    if output:
        say_outputs(record, output)


@app.command()
@takes(_axis_options, _group_options)
def counter(
    pairs: Pairs,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="Also write the table.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Suggest "X and not-Y" against each group's "X but Y", for a person to judge."""
    result = scm_spacy.polar_counter(pairs, output=output, **options)
    if as_json:
        show_json(result)
    else:
        _show_with_lists(result[["group", "quadrant", "x_but_y", "suggestion", "note"]])
    _say_summary(result.attrs["record"])
    say(
        f"{result['suggestion'].count():,} of {len(result):,} groups have a suggestion. These are "
        "for a person to judge: an antonym may be of the wrong sense, and even a positive "
        "description can confine a group."
    )
    if output:
        say(f"Wrote {output}.")


def _show_with_lists(table: "pd.DataFrame") -> None:
    """Lists of words are too wide for columns, and go below the table."""
    lists = [name for name in table if any(isinstance(cell, list) for cell in table[name])]
    # pandas prints None as such, and only NaN as a dash.
    show_table(table.where(table.notna(), float("nan")).drop(columns=lists))
    for row in table.to_dict("records") if lists else ():
        show(f"\n{row['group']} {row.get('cluster', '')}".rstrip())
        for name in lists:
            if row[name]:
                show(f"  {name}: {', '.join(row[name])}")


def _say_summary(record: Mapping[str, Any]) -> None:
    say_projection(record["projection"])
    columns = record["inputs"][0]["columns"]
    say(f"Columns: {', '.join(f'{role} = {name}' for role, name in columns.items())}.")
    sums = {"rows": record["rows"]}
    sums |= {f"{role} words": counts for role, counts in record["words"].items()}
    for name, counts in sums.items():
        parts = (f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items() if n)
        say(f"{sum(counts.values()):,} {name} = {' + '.join(parts)}.")
    thin = record["thin_groups"]
    if thin:
        say(f"{thin:,} of {record['groups']:,} groups are thin: they rest on very few words.")
