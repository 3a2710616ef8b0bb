import json
import re
import sys
from pathlib import Path

import pandas as pd
from doc_examples import PAGES, ROOT, blocks, run
from tiny_encoders import posts, save_encoder


def test_the_training_recipe_runs_on_a_tiny_encoder(tmp_path):
    for name, count in (("train", 60), ("test", 10)):
        rows = [
            json.dumps({"text": f"{text} {name}{i}", "label": int(cats["stereotype"])})
            for i, (text, _, cats) in enumerate(posts(count))
        ]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(rows))
    save_encoder(tmp_path / "encoder", "roberta")
    page = ROOT / "docs" / "guides" / "training" / "detector.md"
    (recipe,) = (block.code for block in blocks(page) if "max_steps 900" in block.code)
    brief = recipe.replace(" 900", " 2").replace("-o model", "-o model --vars.encoder encoder")
    assert "stereotype (macro)" in run("sh", brief, Path(sys.executable).parent, tmp_path).stdout
    assert pd.read_csv(tmp_path / "detections.csv")["stereotype"].between(0, 1).sum() == 10


def test_a_config_is_found_where_the_package_lies_in_a_folder_with_spaces(tmp_path):
    folder = tmp_path / "My Documents"
    folder.mkdir()
    (folder / "scm_spacy").symlink_to(ROOT / "scm_spacy")
    config = (ROOT / "scm_spacy" / "configs" / "lexicon.cfg").read_text("utf-8")
    command = config.splitlines()[1].lstrip("# ")
    # Run as a module, it is imported from the working directory.
    script = 'scm() { python -m scm_spacy "$@"; }; scm configs lexicon\n'
    script += command.replace("nrc-wcst", "open-v1")
    assert "My Documents" in run("sh", script, Path(sys.executable).parent, folder).stdout
    assert (folder / "my_pipeline" / "scm_lexicon").is_dir()


def test_the_path_of_a_config_is_always_quoted():
    files = [*PAGES, *ROOT.glob("scm_spacy/configs/*.cfg"), *ROOT.glob("scm_spacy/**/*.py")]
    files += ROOT.glob("examples/**/*.sh")
    assert [x for x in files if re.search(r'[^"]\$\(scm configs', x.read_text("utf-8"))] == []
