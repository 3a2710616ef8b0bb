"""The commands of `scm polar` that study groups."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from scm_spacy.cli.options import Json
from scm_spacy.cli.polar_options import Embeddings, Method, Seeds
from scm_spacy.cli.printing import say, say_projection, show, show_json, show_table

if TYPE_CHECKING:
    import pandas as pd

app = Typer()

Pairs = Annotated[
    str,
    Argument(metavar="INPUT", help="A table with a group and a word on each row, or StereoSet."),
]
MaxDistance = Annotated[
    float,
    Option(help="Discard words beyond this cosine distance from the group's mean; 2 keeps all."),
]
Demographic = Annotated[
    str | None,
    Option(
        metavar="FILE|none",
        help="Your own demographic words to leave out. The default list is model-labelled.",
    ),
]
WordNet = Annotated[
    str | None, Option(metavar="DIR", help="WordNet's database, if it is not in a usual place.")
]
Column = Annotated[
    str | None,
    Option(metavar="NAME", help="The column, if its name is unusual.", rich_help_panel="Columns"),
]


@app.command()
def groups(
    pairs: Pairs,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Write every table, the plot and run.json."),
    ] = None,
    table: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The table to print: groups, words, clusters, agreement, pairs, means or "
            "strategies.",
        ),
    ] = "groups",
    embeddings: Embeddings = None,
    seeds: Seeds = None,
    method: Method = None,
    max_distance: MaxDistance = 0.6,
    cluster_distance: Annotated[
        float, Option(help="Join words into a cluster up to this mean distance.")
    ] = 0.6,
    demographic: Demographic = None,
    wordnet: WordNet = None,
    group_column: Column = None,
    word_column: Column = None,
    anti_column: Column = None,
    count_column: Column = None,
    as_json: Json = False,
) -> None:
    """Place groups by the stereotype words given for them, and classify anti-stereotypes."""
    options = _keywords(locals())
    from scm_spacy.report.groups import polar_groups

    result = polar_groups(**options)
    if as_json:
        show_json(result)
    elif table in ("agreement", "strategies"):
        percentages = result.select_dtypes(float).map("{:.1f}".format, na_action="ignore")
        show_table(result.assign(**{name: percentages[name] for name in percentages.columns}))
    else:
        _show_with_lists(result)
    record = result.attrs["run"]
    _say_account(record)
    if found := record["agreement"]:
        say(
            f"{found['agree']} of {found['groups']} groups lie in the quadrant expected from "
            "surveys (Fraser et al. 2021, section 4.2)."
        )
    if output:
        say(f"Wrote {', '.join(record['files'])} and run.json to {output}.")


@app.command()
def counter(
    pairs: Pairs,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.csv", help="Also write the table.")
    ] = None,
    embeddings: Embeddings = None,
    seeds: Seeds = None,
    method: Method = None,
    max_distance: MaxDistance = 0.6,
    demographic: Demographic = None,
    wordnet: WordNet = None,
    group_column: Column = None,
    word_column: Column = None,
    anti_column: Column = None,
    count_column: Column = None,
    as_json: Json = False,
) -> None:
    """Suggest "X and not-Y" against each group's "X but Y", for a person to judge."""
    options = _keywords(locals())
    from scm_spacy.report.groups import polar_counter

    result = polar_counter(**options)
    if as_json:
        show_json(result)
    else:
        show_table(_printable(result[["group", "quadrant", "x_but_y", "suggestion", "note"]]))
    _say_account(result.attrs["run"])
    say(
        f"{result['suggestion'].count():,} of {len(result):,} groups have a suggestion. These are "
        "for a person to judge: an antonym may be of the wrong sense, and even a positive "
        "description can confine a group."
    )
    if output:
        say(f"Wrote {output}.")


def _keywords(given: Mapping[str, Any]) -> dict[str, Any]:
    """A command's parameters, as those of its function."""
    options = {name: value for name, value in given.items() if name != "as_json"}
    options |= {name: options[name] or None for name in ("embeddings", "seeds")}
    return options | ({"demographic": ()} if options["demographic"] == "none" else {})


def _printable(table: pd.DataFrame) -> pd.DataFrame:
    """pandas prints None as such, and NaN as a dash."""
    return table.where(table.notna(), float("nan"))


def _show_with_lists(table: pd.DataFrame) -> None:
    """Lists of words are too wide for columns, and go below the table."""
    lists = [name for name in table if any(isinstance(cell, list) for cell in table[name])]
    show_table(_printable(table.drop(columns=lists)))
    for row in table.to_dict("records") if lists else ():
        show(f"\n{row['group']} {row.get('cluster', '')}".rstrip())
        for name in lists:
            if row[name]:
                show(f"  {name}: {', '.join(row[name])}")


def _say_account(record: Mapping[str, Any]) -> None:
    say_projection(record["projection"])
    say(f"Columns: {', '.join(f'{role} = {name}' for role, name in record['columns'].items())}.")
    sums = {"rows": record["rows"]}
    sums |= {f"{role} words": counts for role, counts in record["words"].items()}
    for name, counts in sums.items():
        parts = (f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items() if n)
        say(f"{sum(counts.values()):,} {name} = {' + '.join(parts)}.")
    if thin := record["thin_groups"]:
        say(f"{thin:,} of {record['groups']:,} groups are thin: they rest on very few words.")
