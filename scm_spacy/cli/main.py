"""The `scm` command: its subcommands, and how it shows warnings and errors."""

import ctypes
import gc
import logging
import os
import sys
import warnings
from typing import Annotated, Any

import typer

import scm_spacy
from scm_spacy.cli import data, detector, lexicon, polar, posts, ratings
from scm_spacy.cli.printing import say
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.precompiling import allow_helpers

#: Parameters of `mallopt`, from glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(posts.score)
app.command()(posts.portray)
app.command()(posts.coterms)
app.command()(posts.concordance)
app.command()(posts.sample)
app.command()(posts.targets)
app.command()(lexicon.lookup)
app.command()(detector.detect)
app.command()(detector.experiment)
app.command()(detector.configs)
lexicon.app.command()(lexicon.acquisition)
app.add_typer(lexicon.app, name="lexicon")
app.add_typer(polar.app, name="polar")
app.add_typer(ratings.app, name="ratings")
for _command in (data.split, data.audit, data.augment, data.tag, data.expand, data.translate):
    data.app.command()(_command)
app.add_typer(data.app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"scm_spacy {scm_spacy.__version__}")
        raise typer.Exit


@app.callback()
def _scm(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure warmth and competence in text, by the Stereotype Content Model."""


def main() -> None:
    """Run `scm`. A mistake in the input ends in a message, and not in a traceback."""
    _show_warnings_and_notices()
    _tune_process()
    try:
        app(prog_name="scm")
    except (ScmError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a last collection as it exits.


def _show_warnings_and_notices() -> None:
    """Show each of our own warnings as a plain line, with no place in the source."""
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **named: Any) -> None:
        if issubclass(category, ScmWarning):
            say(f"Warning: {message}")
        else:
            show_other(message, category, *place, **named)

    warnings.showwarning = show
    warnings.simplefilter("always", ScmWarning)
    notices = logging.getLogger("scm_spacy")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)


def _tune_process() -> None:
    """Make settings for the whole process, which suit a command but are not a library's to make.

    They must come before NumPy and Arrow are imported.
    """
    allow_helpers()
    # A run makes millions of short-lived objects and next to no cycles.
    gc.set_threshold(500_000)
    # Idle BLAS threads spin, and take a core from the workers at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each shard frees megabytes that the next one needs. Handing them back to the system and
    # asking for them again costs a tenth of the run. Arrow allocates with mimalloc, and NumPy
    # with the C library.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "5000")
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc is not None and hasattr(libc, "mallopt"):
        libc.mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
