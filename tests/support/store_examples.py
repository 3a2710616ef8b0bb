"""Store a small example of each format, for later releases to open. All the data is invented.

After raising `__version__` for a release that changes a format, run this file. It adds a folder to
`tests/project/stored/`. The folders of earlier releases are never changed.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from unittest.mock import patch

import pandas as pd
import spacy
from small_detector import save_small_detector
from small_portrayal import save_small_model
from spacy.tokens import DocBin
from tiny_encoders import replies, save_encoder
from tiny_vectors import POLES, with_vectors

import scm_spacy

STORED = Path(__file__).parents[1] / "project" / "stored"
TEXTS = ["A kind nurse, never rude.", "The bankers are cold fish.", "elves are all lazy", "so true"]
SPANISH = ["Las enfermeras son amabilísimas.", "Nunca fueron honestos, sino groseras."]
BRIEF = {"training.max_steps": 30, "training.eval_frequency": 30}
VARIANTS = {"plain": {}, "dropout": {"training.dropout": 0.5}}
PLAN = {"config": "quick", "data": "data", **BRIEF, "variants": VARIANTS}


def readings(doc):
    """All that our extensions say of a Doc, as flat JSON."""
    found = {"matches": " ".join(span.label_ for span in doc._.scm_matches), **doc.cats}
    for part, text in (("doc", doc), ("token", doc[1])):
        for name in ("lexicon", "vectors", "encoder"):
            values = text._.scm_wcts if name == "lexicon" else text._.scm_polar_from(name)
            found |= {f"{part} {name} {key}": value for key, value in values.items()}
    return found | {"probability": doc._.scm_stereotype, "context": doc._.scm_context}


def annotate(nlp):
    docs = [nlp.make_doc(text) for text in TEXTS]
    docs[-1]._.scm_context = "robots are always rude"
    return list(nlp.pipe(docs))


def portrayals(doc):
    """The scores of an entity, which the Doc holds, and of a Token, which needs the model."""
    return [doc.ents[0]._.scm_portrayal, doc[-2]._.scm_portrayal]


def store_portrayal():
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GROUP", "pattern": "bankers"}])
    weights = save_small_model(".")
    nlp.add_pipe("scm_portrayal", config={"model": weights.name})
    doc = nlp(TEXTS[1])
    nlp.to_disk("portrayal")
    DocBin(docs=[doc], store_user_data=True).to_disk("portrayal.spacy")
    weights.unlink()
    return portrayals(doc)


def store_ready_detector():
    nlp, weights = spacy.blank("xx"), save_small_detector(".")
    nlp.add_pipe("scm_detector", config={"model": weights.name})
    nlp.to_disk("ready_detector")
    weights.unlink()
    return [nlp(text)._.scm_stereotype for text in TEXTS]


def store_lexicon():
    values = {"warmth": [1, -0.75, -1, 0], "competence": [0.25, -0.5, 0, 0.5]}
    table = pd.DataFrame({"term": ["kind", "rude", "cold fish", "banker"], **values})
    table.assign(origin=["rated"] * 3 + ["predicted"]).to_csv("lexicon.csv", index=False)
    return scm_spacy.install_lexicon("lexicon.csv", name="own").hash


def spanish_readings(nlp):
    return [doc._.scm_wcts for doc in nlp.pipe(SPANISH)]


def store_spanish():
    values = {"warmth": [1, 0.75, -1], "competence": [0.25, 0.5, -0.5]}
    table = pd.DataFrame({"term": ["amable", "honesto", "grosero"], **values})
    scm_spacy.install_lexicon(table, name="propio", language="es")
    nlp = spacy.blank("es")
    nlp.add_pipe("scm_lexicon", config={"lexicon": "propio", "negation": 3})
    nlp.to_disk("spanish")
    return spanish_readings(nlp)


def corrected_by_sheet():
    study = scm_spacy.study("to_rate.csv", ["nurse"], lexicon="own", ratings="rated.csv")
    return study.corrected[["score", "ci_low", "ci_high"]].to_numpy().ravel().tolist()


def store_rated_sheet():
    """Raters may hand back a sheet long after it was drawn. These ratings are made up by a rule."""
    texts = [f"Nurse {i} is {'kind' if i % 3 else 'rude'}." for i in range(120)]
    pd.DataFrame({"id": range(120), "text": texts}).to_csv("to_rate.csv", index=False)
    sheet = scm_spacy.sample_posts("to_rate.csv", ["nurse"], size=40, rate="warmth", lexicon="own")
    sheet["warmth"] = sheet["text"].str.contains("kind") * 3 - sheet["id"].astype(int) % 4
    sheet.to_csv("rated.csv", index=False)
    return corrected_by_sheet()


def store_training_data():
    rows = [(text, context, int(cats["stereotype"])) for text, context, cats in replies(16)]
    table = pd.DataFrame(rows, columns=["text", "parent_text", "label"])
    table["split"] = ["train"] * 8 + ["dev"] * 4 + ["test"] * 4
    table.to_csv("labelled.csv", index=False)
    scm_spacy.convert_corpus("labelled.csv", "data", context="parent", language="xx")


def store_pipeline():
    save_encoder("encoder", "bert", positions=32)
    settings = BRIEF | {
        "nlp.lang": "xx",
        "vars.encoder": "encoder",
        "paths.train": "data/train.spacy",
        "paths.dev": "data/dev.spacy",
        "components.scm_detector.model.max_length": 32,
        "components.scm_detector.model.mixed_precision": "false",
        "initialize.components.scm_detector.preprocess": "true",
        "initialize.components.scm_detector.terms": "terms.csv",
        "training.optimizer.learn_rate.initial_rate": 0.01,
        "training.optimizer.learn_rate.warmup_steps": 1,
    }
    Path("terms.csv").write_text("term,category\nelves,pirates\n")
    options = [str(part) for key, value in settings.items() for part in (f"--{key}", value)]
    config = Path(__file__).parents[2] / "scm_spacy" / "configs" / "detector-cpu.cfg"
    command = [sys.executable, "-m", "spacy", "train", config, "-o", "trained", *options]
    subprocess.run(command, check=True)
    with_vectors().to_disk("vectors")
    nlp = spacy.load("trained/model-best")
    english = {"negators": "english"}
    nlp.add_pipe("scm_lexicon", config={"lexicon": "own", "negation": 2, "lemmas": True, **english})
    poles = {"vectors": POLES, "encoder": {"warmth": {"high": ["tea"], "low": ["rude"]}}}
    for name, seeds in poles.items():
        nlp.add_pipe("scm_projector", name, config={"embeddings": name, "seeds": seeds, **english})
    # An encoder is saved with the bundled table, which would be most of this folder.
    with patch(
        "scm_spacy.polar.projection.negation.projected_words", lambda: scm_spacy.load_lexicon("own")
    ):
        docs = annotate(nlp)
    nlp.to_disk("pipeline")
    DocBin(docs=docs, store_user_data=True).to_disk("docs.spacy")
    for folder in ("encoder", "vectors", "trained"):
        shutil.rmtree(folder)
    Path("terms.csv").unlink()
    return [readings(doc) for doc in docs]


def store_runs():
    pd.DataFrame({"id": ["a", "b", "c", "d"], "text": TEXTS}).to_csv("posts.csv", index=False)
    scm_spacy.score_to_file("posts.csv", "unbroken.csv", lexicon="own")
    interrupt = patch("scm_spacy.corpus.workspace.Workspace.publish", side_effect=KeyboardInterrupt)
    with interrupt, suppress(KeyboardInterrupt):
        scm_spacy.score_to_file("posts.csv", "broken.csv", lexicon="own")
    scm_spacy.study("posts.csv", ["nurse", "bankers"], lexicon="own", output="study")
    scm_spacy.experiment(PLAN, "experiment", runs=2)
    # No program reads the figures and pages back.
    for path in Path().glob("*/*"):
        if path.suffix in (".png", ".svg", ".pdf", ".html"):
            path.unlink()
    for path in Path("experiment/runs").iterdir():
        path.write_text(path.read_text().replace(gettempdir(), ""))


if __name__ == "__main__":
    os.environ["SCM_SPACY_HOME"] = "home"
    with TemporaryDirectory() as scratch, chdir(scratch):
        expected = {"lexicon_hash": store_lexicon()}
        store_training_data()
        expected["docs"] = store_pipeline()
        expected["portrayal"] = store_portrayal()
        expected["ready_detector"] = store_ready_detector()
        expected["spanish"] = store_spanish()
        expected["corrected"] = store_rated_sheet()
        store_runs()
        Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
        shutil.copytree(scratch, STORED / scm_spacy.__version__)
