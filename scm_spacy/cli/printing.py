"""What the commands print.

A `show` function writes results to standard output, so that they can be piped. A `say` function
writes everything else to standard error.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import scm_spacy
from scm_spacy.errors import counted

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd
    from matplotlib.figure import Figure

_CONTROL = re.compile(r"[\0-\x09\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(_escape_controls(message), file=sys.stderr)


def show(text: str) -> None:
    """A character that the terminal's encoding lacks is written as an escape."""
    encoding = sys.stdout.encoding or "utf-8"
    # Flushed, so that in a log of both streams each note follows its table.
    print(_escape_controls(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def show_table(table: pd.DataFrame) -> None:
    show(table.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))


def show_json(table: pd.DataFrame) -> None:
    print(table.to_json(orient="records", indent=2, double_precision=15))


def say_lexicon(about: Mapping[str, Any]) -> None:
    say(f"Lexicon {about['name']}: {about['terms']:,} terms; {', '.join(about['dimensions'])}.")
    for source in about["sources"]:
        say(f"  {source['file']} ({source['layout']}), read on the scale {source['scale']}.")
    for citation in dict.fromkeys(source["citation"] for source in about["sources"]):
        if citation:
            say(f"  {citation}")


def say_projection(about: Mapping[str, Any]) -> None:
    labels = " (model-labelled)" if about["model_labelled"] else ""
    say(f"Projection: {about['embeddings']}; seeds {about['seeds']}{labels}; {about['method']}.")


def say_models(record: Mapping[str, Any]) -> None:
    for name in ("portrayal", "detector"):
        if about := record.get(name):
            ready, encoder = about["ready_trained"], about["encoder"]["name"]
            weights = "ready-trained on model-made labels" if ready else "your own weights"
            say(f"{name.title()}: {encoder}; {weights} ({about['sha256'][:12]}); English only.")


def say_run(record: Mapping[str, Any]) -> None:
    say_models(record)
    say_lexicon(record["lexicon"])
    if record["projection"]:
        say_projection(record["projection"])
    say_counts(record)


def say_counts(record: Mapping[str, Any]) -> None:
    """Account for every record that was read: as a post, or as skipped or rejected, and why."""
    counts = record["counts"]
    reasons = [
        f" + {count:,} {kind} ({reason.replace('_', ' ')})"
        for kind in ("skipped", "rejected")
        for reason, count in counts[kind].items()
    ]
    passages, among = record.get("passages", {}), counts["among_posts"]
    unit = passages.get("unit", "post")
    texts = "documents" if unit != "post" or passages.get("text_files") else "posts"
    say(f"{counts['records']:,} records read = {counts['posts']:,} {texts}{''.join(reasons)}.")
    notes = [_note(name, count, unit) for name, count in among.items() if count]
    if notes:
        say(f"Among the {texts}: {', '.join(notes)}.")
    if "passages" in record:
        _say_passages(record["passages"])
    shards = record["shards"]
    if shards["resumed"]:
        say(f"Resumed: {shards['resumed']:,} of {shards['total']:,} shards were already done.")


def _note(name: str, count: int, unit: str) -> str:
    if name == "copies" and unit != "post":
        return counted(count, f"copied {unit}")
    words = {"no_text": "with no text"}
    if count == 1:
        words |= {"retweets": "retweet", "copies": "copy"}
    return f"{count:,} {words.get(name, name.replace('_', ' '))}"


def _say_passages(about: Mapping[str, Any]) -> None:
    if about["text_files"]:
        say("Each text file was read as one document.")
    if about["unit"] != "post":
        clusters = f", clustered by {about['clustered_by']}" if about["clustered_by"] else ""
        other = " For another unit, give --unit." if about["automatic"] else ""
        counts = {"document": about["documents"], about["unit"]: about["total"]}
        read = " as ".join(counted(n, name) for name, n in counts.items())
        say(f"Read {read}{clusters}.{other}")


def say_outputs(record: Mapping[str, Any], folder: Path) -> None:
    say(f"Wrote {', '.join(record['outputs'])} and run.json to {folder}.")


def prepare_plot(output: Path | None, *inputs: object) -> Callable[[Figure], None] | None:
    """Check a command's plot before the work is done, and return a function that saves it after.

    The plot must have a known ending, and replace none of the `inputs`, which are options as the
    user gave them. The result is None if no plot is wanted::

        save = prepare_plot(output, lexicon)
        table = scm_spacy.lookup(words, lexicon=lexicon)
        if save:
            save(scm_spacy.plot_plane(table))
    """
    if output is None:
        return None
    from scm_spacy.io.outputs import refuse_to_replace
    from scm_spacy.report.style import figure_paths

    refuse_to_replace(figure_paths(output), *inputs)

    def save(figure: Figure) -> None:
        paths = scm_spacy.save_figure(figure, output)
        say(f"Wrote {', '.join(map(str, paths))}.")

    return save


def _escape_controls(text: str) -> str:
    """Users' text must not send commands to the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
