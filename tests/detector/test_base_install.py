"""An install without the extra `transformers`."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import spacy
from tiny_encoders import posts, save_docs

from scm_spacy.detector import shipped_configs

EXTRA = ("torch", "functorch", "transformers", "spacy_transformers", "sentence_transformers")
# Each line is run, and leaves its error or None.
SCRIPT = """
import importlib.util, json, site, sys
site.addsitedir("packages")
assert importlib.util.find_spec("torch") is None
import pandas as pd, scm_spacy, spacy
from spacy.cli.train import train
from scm_spacy.detector import shipped_configs

STEPS = {"training.max_steps": 2, "training.eval_frequency": 2}

def spacy_train(name):
    paths = {"paths.train": "data/train.spacy", "paths.dev": "data/dev.spacy"}
    train(shipped_configs()[name], f"trained-{name}", overrides=paths | STEPS)

def detect(model):
    scm_spacy.detect(pd.Series(["so true"]), model)

def experiment(name):
    plan = {"config": name, "data": "data", "variants": {"only": STEPS}}
    scm_spacy.experiment(plan, f"compared-{name}", runs=2, split="dev")

errors = {}
for line in sys.argv[1:]:
    try:
        errors[line] = exec(line)
    except scm_spacy.ScmError as error:
        errors[line] = str(error)
print(json.dumps(errors))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It needs symbolic links.")
def test_what_needs_torch_names_the_extra_and_the_rest_works(trained, tmp_path):
    # Blocked imports would leave the entry points of spacy-transformers, which spaCy loads.
    (tmp_path / "packages").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not path.name.startswith(EXTRA):
            (tmp_path / "packages" / path.name).symlink_to(path)
    (tmp_path / "data").mkdir()
    for seed, split in enumerate(("train", "dev")):
        save_docs(trained, posts(8, seed), tmp_path / "data" / f"{split}.spacy")
    trained.to_disk(tmp_path / "detector")
    stock = spacy.util.load_config(shipped_configs()["textcat"])
    spacy.util.load_model_from_config(stock, auto_fill=True).to_disk(tmp_path / "textcat")

    calls = ("spacy_train", "spacy.load", "detect", "experiment")
    refused = [f"{call}({name!r})" for call in calls for name in ("detector", "textcat")]
    refused.append("spacy.blank('en').add_pipe('scm_detector', config={'context': True})")
    refused.append("spacy_train('detector-ready')")
    working = ["spacy_train('quick')", "detect('trained-quick/model-best')", "experiment('quick')"]
    working += ["detect(None)", "nlp = spacy.blank('en'); nlp.add_pipe('scm_detector'); nlp('so')"]
    command = [sys.executable, "-S", "-c", SCRIPT, *refused, *working]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr
    errors = json.loads(done.stdout.splitlines()[-1])
    for line in refused:
        assert "pip install 'scm_spacy[transformers]'" in errors[line], line
    assert [errors[line] for line in working] == [None] * len(working)
