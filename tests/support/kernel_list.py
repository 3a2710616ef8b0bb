"""List the kernels that the usual commands call, as `scm_spacy/kernels.txt` holds them.

`python tests/support/kernel_list.py > scm_spacy/kernels.txt` writes it again. Those that a command
needs last come first, so that it and its helpers work towards each other.
"""

import contextlib
import io
import json
import tempfile
import traceback
from pathlib import Path

from scm_spacy import compiled
from scm_spacy.cli.main import app
from scm_spacy.precompiling import describe

EXAMPLES = Path(__file__).parents[2] / "examples"


def kernels_of(*commands):
    loaded = {}
    load = compiled._SharedCache.load_overload

    def noting(cache, signature, context):
        # A kernel that another calls is compiled along with that one.
        if not any(frame.name == "get_call_template" for frame in traceback.extract_stack()):
            name = f"{cache._py_func.__module__}:{cache._py_func.__name__}"
            loaded[json.dumps([name, *map(describe, signature)])] = None
        return load(cache, signature, context)

    compiled._SharedCache.load_overload = noting
    for command in commands:
        with contextlib.redirect_stdout(io.StringIO()):
            app([*map(str, command), "--workers=1"], standalone_mode=False)
    return list(loaded)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        posts, lines = EXAMPLES / "invented_posts.csv", Path(name, "posts.jsonl")
        post = {"id": 1, "author": 2, "date": "2020-01-02", "lang": "en", "text": "A kind nurse."}
        lines.write_text(f"{json.dumps(post)}\n" * 5000)
        study = ["--targets", EXAMPLES / "targets.txt", "-o", Path(name, "study")]
        found = kernels_of(
            ["score", lines, "-o", Path(name, "scores.parquet")],
            ["coterms", posts, *study],
            ["coterms", lines, *study, "--by=year"],
        )
    # Every command imports the reader of JSON, but not every one needs it.
    print(*(line for line in reversed(found) if ".io.json." not in line), sep="\n")
