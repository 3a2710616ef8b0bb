"""`scm polar groups` and `scm polar counter`: study groups, and write the results."""

from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.corpus.workspace import output_folder
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.files import PathInput
from scm_spacy.io.folders import check_folder
from scm_spacy.io.frames import csv_output, write_csv
from scm_spacy.io.record import new_record
from scm_spacy.keywords import takes
from scm_spacy.polar.groups import TABLES, GroupSettings, GroupStudy
from scm_spacy.polar.pairs import PairsInput

_COMMAND = "polar groups"
_FILES = [*(f"{name}.csv" for name in TABLES), "groups.png", "groups.svg", "groups.pdf"]


@takes(GroupSettings)
def polar_groups(
    pairs: PairsInput, *, table: str = "groups", output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Place groups by the words given for them.

    `table` is groups, words, clusters, agreement, pairs, means or strategies. With `output`, that
    folder gets them all, the plot and `run.json`. The record is also in `.attrs["record"]`.
    """
    if table not in TABLES:
        raise ScmError(f"--table is {table!r}. Give one of {listing(TABLES)}.")
    read = _inputs(pairs, options)
    folder = None if output is None else check_folder(output, _COMMAND, _FILES, read)
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        if lack := study.lack(TABLES[table]):
            raise ScmError(f"The table {table!r} {lack}")
        study.warn_of_gaps()
        names = [table]
        if folder:
            names = [name for name, needs in TABLES.items() if not study.lack(needs)]
            if not study.lack(("anti",)) and (lack := study.lack(("wordnet",))):
                warn(f"The anti-stereotypes were not classified. That {lack}")
        tables = {name: getattr(study, name) for name in names}
    record = new_record(_COMMAND, warnings, **study.describe())
    record["agreement"] = None if study.lack(("surveys",)) else _agreeing(study)
    if folder:
        _write_folder(tables, record, folder)
    result: pd.DataFrame = tables[table]
    result.attrs["record"] = record
    return result


@takes(GroupSettings)
def polar_counter(
    pairs: PairsInput, *, output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Suggest a counter-stereotype for each group, for a person to judge.

    The options are those of `polar_groups`. `output` is a CSV file to write.
    """
    write = csv_output(output, _inputs(pairs, options))
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        table = study.counter
        study.warn_of_gaps()
    write(_flat(table))
    table.attrs["record"] = new_record("polar counter", warnings, **study.describe())
    return table


def _agreeing(study: GroupStudy) -> dict[str, int]:
    return {name: int(study.agreement[name].iloc[0]) for name in ("agree", "groups")}


def _inputs(pairs: PairsInput, options: dict[str, Any]) -> list[object]:
    return [pairs, *map(options.get, ("seeds", "demographic"))]


def _write_folder(tables: dict[str, pd.DataFrame], record: dict[str, Any], folder: Path) -> None:
    from scm_spacy.report.group_plane import plot_groups
    from scm_spacy.report.style import save_figure

    with output_folder(folder, _COMMAND, _FILES) as space:
        for name, table in tables.items():
            write_csv(_flat(table), space.drafts / f"{name}.csv")
        if tables["groups"]["used"].any():
            save_figure(plot_groups(tables["groups"]), space.drafts / "groups")
        space.add_record(record)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A cell of CSV holds a list as one text."""
    lists = [name for name, cells in table.items() if any(isinstance(c, list) for c in cells)]
    return table.assign(**{str(name): table[name].map("; ".join) for name in lists})
