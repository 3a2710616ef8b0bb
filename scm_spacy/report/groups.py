"""`scm polar groups` and `scm polar counter`: study groups, and write the results."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from scm_spacy.analysis.settings import RECORD_VERSION, write_record
from scm_spacy.corpus.versions import versions
from scm_spacy.corpus.workspace import workspace
from scm_spacy.errors import ScmError, listing, logged_warnings, warn
from scm_spacy.io.atomic import replacing
from scm_spacy.io.files import PathInput
from scm_spacy.io.frames import write_csv
from scm_spacy.polar.groups import TABLES, GroupSettings, GroupStudy
from scm_spacy.polar.pairs import PairsInput

_RECORD = "run.json"
_FILES = [*(f"{name}.csv" for name in TABLES), "groups.png", "groups.svg", "groups.pdf"]


def polar_groups(
    pairs: PairsInput, *, table: str = "groups", output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Place groups by the words given for them. `options` are the fields of `GroupSettings`.

    `table` is groups, words, clusters, agreement, pairs, means or strategies. With `output`, that
    folder gets them all, the plot and `run.json`. The record is also in `.attrs["run"]`.
    """
    if table not in TABLES:
        raise ScmError(f"--table is {table!r}. Give one of {listing(TABLES)}.")
    folder = None if output is None else Path(output).expanduser()
    if folder:
        _check_folder(folder, pairs)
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
    record = _record("polar groups", study, warnings)
    record["agreement"] = None if study.lack(("surveys",)) else _agreeing(study)
    if folder:
        _write_folder(tables, record, folder)
    result: pd.DataFrame = tables[table]
    result.attrs["run"] = record
    return result


def polar_counter(
    pairs: PairsInput, *, output: PathInput | None = None, **options: Any
) -> pd.DataFrame:
    """Suggest a counter-stereotype for each group, for a person to judge.

    `options` are those of `polar_groups`. `output` is a CSV file to write.
    """
    path = None if output is None else Path(output).expanduser()
    if path and path.suffix.lower() != ".csv":
        raise ScmError(f"The output {path} must end in .csv.")
    if path:
        _refuse_input([path], pairs)
    with logged_warnings() as warnings:
        study = GroupStudy(pairs, GroupSettings(**options))
        table = study.counter
        study.warn_of_gaps()
    if path:
        with replacing(path) as draft:
            write_csv(_flat(table), draft)
    table.attrs["run"] = _record("polar counter", study, warnings)
    return table


def _agreeing(study: GroupStudy) -> dict[str, int]:
    return {name: int(study.agreement[name].iloc[0]) for name in ("agree", "groups")}


def _record(command: str, study: GroupStudy, warnings: list[str]) -> dict[str, Any]:
    return {
        "version": RECORD_VERSION,
        "command": command,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": dict(versions()),
        **study.describe(),
        "warnings": warnings,
    }


def _refuse_input(outputs: list[Path], pairs: PairsInput) -> None:
    if not isinstance(pairs, pd.DataFrame) and Path(pairs).expanduser().resolve() in [
        path.resolve() for path in outputs
    ]:
        raise ScmError(f"The output would replace the input {pairs}. Give another -o.")


def _check_folder(folder: Path, pairs: PairsInput) -> None:
    """Names such as `pairs.csv` are common, so only an earlier run's files may be replaced."""
    _refuse_input([folder / name for name in _FILES], pairs)
    if folder.suffix.lower() in (".csv", ".png", ".svg", ".pdf") or folder.is_file():
        raise ScmError(f"The output {folder} looks like a file. Give -o a folder.")
    try:
        earlier = json.loads((folder / _RECORD).read_bytes())
        own = [_RECORD, *earlier["files"]] if earlier["command"] == "polar groups" else []
    except (OSError, ValueError, KeyError, TypeError):
        own = []
    if taken := [n for n in (*_FILES, _RECORD) if n not in own and (folder / n).exists()]:
        raise ScmError(f"{folder} holds {listing(taken)} from elsewhere. Give another -o.")


def _write_folder(tables: dict[str, pd.DataFrame], record: dict[str, Any], folder: Path) -> None:
    from scm_spacy.report.group_plane import plot_groups
    from scm_spacy.report.style import save_figure

    with workspace(folder / ".scm-work", folder) as space:
        for name, table in tables.items():
            write_csv(_flat(table), space.drafts / f"{name}.csv")
        if tables["groups"]["used"].any():
            save_figure(plot_groups(tables["groups"]), space.drafts / "groups")
        record["files"] = sorted(path.name for path in space.drafts.iterdir())
        write_record(record, space.drafts / _RECORD)
        space.publish(folder, _RECORD, _FILES)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A cell of CSV holds a list as one text."""
    lists = [name for name, cells in table.items() if any(isinstance(c, list) for c in cells)]
    return table.assign(**{str(name): table[name].map("; ".join) for name in lists})
