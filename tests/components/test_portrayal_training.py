"""Training `scm_portrayal` further, from a small encoder with random weights."""

import json
import subprocess
import sys
import sysconfig
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
from scipy.stats import spearmanr
from small_portrayal import encoder_folder, save_small_model, small_adapter
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.training.initialize import init_nlp

from scm_spacy.components.portrayal_examples import RatingsCorpus
from scm_spacy.detector import shipped_configs
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.pretrained.portrayal import RATED, SCALES, PortrayalModel
from scm_spacy.pretrained.rated_texts import RatedText, read_rated_texts

CONFIG = shipped_configs()["portrayal"]
TRAITS = {
    "honest": (3, 1, 0),
    "corrupt": (-3, -1, 0),
    "friendly": (1, 3, 0),
    "cruel": (-1, -3, 0),
    "clever": (0, 0, 3),
    "stupid": (0, -1, -3),
}


def table(frames, target):
    rows = [(x.format(target, y), target, *TRAITS[y]) for x, y in product(frames, TRAITS)]
    return pd.DataFrame(rows, columns=["text", "target", *RATED])


TRAIN = table(["{} are {}.", "{} seem so {}", "{} were always {}!", "{}? Just {}."], "elves")
DEV = table(["{} are really {}.", "{} have been {}"], "robots")


def settings(folder, training=TRAIN, dev=DEV, steps=40):
    training.to_csv(folder / "train.csv", index=False)
    dev.to_csv(folder / "dev.csv", index=False)
    paths = {"train": folder / "train.csv", "dev": folder / "dev.csv"}
    paths |= {"model": save_small_model(folder), "encoder": encoder_folder()}
    return {f"paths.{name}": str(path) for name, path in paths.items()} | {
        "training.max_steps": steps,
        "training.eval_frequency": steps // 2,
        "training.optimizer.learn_rate.initial_rate": 0.01,
        "training.optimizer.learn_rate.warmup_steps": 2,
    }


def started(folder, *tables):
    return init_nlp(spacy.util.load_config(CONFIG, overrides=settings(folder, *tables)))


def scores(nlp):
    return pd.DataFrame([doc[0]._.scm_portrayal for doc in nlp.pipe(DEV["text"])])


def error(found, columns=RATED):
    return (found[list(columns)] - DEV[list(columns)] / 3).pow(2).to_numpy().mean()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(CONFIG, folder, overrides=settings(folder))
    return folder


def test_training_moves_the_scores_toward_the_ratings(trained, tmp_path):
    before, after = scores(started(tmp_path)), scores(spacy.load(trained / "model-best"))
    assert error(after) < error(before) / 3


def test_the_saved_pipeline_gives_the_scores_that_training_reported(trained):
    nlp = spacy.load(trained / "model-best")
    found, reported = scores(nlp), nlp.meta["performance"]
    rhos = {f"{scale}_rho": spearmanr(found[scale], DEV[scale])[0] for scale in RATED}
    rhos["portrayal_rho"] = np.mean([*rhos.values()])
    assert {key: reported[key] for key in rhos} == pytest.approx(rhos)
    model = PortrayalModel(PortrayalModel.read_adapter(trained / "model-best"), encoder_folder())
    passages = [one.passage() for one in read_rated_texts(trained / "dev.csv")]
    assert np.array_equal(model(passages), found)


def test_spacy_evaluate_reads_the_ratings_from_a_docbin(trained, tmp_path):
    nlp = spacy.load(trained / "model-best")
    golds = [example.reference for example in RatingsCorpus(str(trained / "dev.csv"))(nlp)]
    DocBin(docs=golds, store_user_data=True).to_disk(tmp_path / "dev.spacy")
    found = evaluate(str(trained / "model-best"), tmp_path / "dev.spacy", per_component=True)
    reported = nlp.meta["performance"]["portrayal_rho"]
    assert found["scm_portrayal"]["portrayal_rho"] == pytest.approx(reported)
    assert found["scm_portrayal"]["warmth_rho"] is None


def test_the_start_is_kept_where_training_does_harm(trained, tmp_path):
    start = trained / "model-best"
    reversed_ratings = TRAIN.assign(**{scale: -TRAIN[scale] for scale in RATED})
    overrides = settings(tmp_path, reversed_ratings, steps=10) | {"paths.model": str(start)}
    train(CONFIG, tmp_path, overrides=overrides)
    best, last = (
        PortrayalModel.read_adapter(tmp_path / f"model-{which}").sha256
        for which in ("best", "last")
    )
    assert best == PortrayalModel.read_adapter(start).sha256 != last


def test_warmth_can_be_trained_without_its_two_parts(tmp_path):
    def as_warmth(rated):
        warmth = rated["trust"].where(rated["trust"].abs() > 1, rated["sociability"])
        return rated[["text", "target", "competence"]].assign(warmth=warmth)

    with pytest.warns(ScmWarning, match="no ratings of trust or sociability"):
        train(CONFIG, tmp_path, overrides=settings(tmp_path, as_warmth(TRAIN), as_warmth(DEV)))
    found = scores(spacy.load(tmp_path / "model-best"))
    assert (found["warmth"] - as_warmth(DEV)["warmth"] / 3).abs().mean() < 0.25


def test_a_loaded_pipeline_learns_from_updates_and_its_old_docs_are_not_rescored(tmp_path):
    started(tmp_path).to_disk(tmp_path / "saved")
    nlp = spacy.load(tmp_path / "saved")
    examples, before = list(RatingsCorpus(str(tmp_path / "train.csv"))(nlp)), scores(nlp)
    nlp.resume_training()
    nlp.update(examples)
    doc = nlp("elves lie")
    for _ in range(10):
        nlp.update(examples)
    assert error(scores(nlp)) < error(before)
    with pytest.raises(ScmError, match="needs the weights that read the Doc"):
        doc[0]._.scm_portrayal  # noqa: B018


def test_another_components_examples_change_nothing(tmp_path):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("scm_portrayal", config={"model": str(save_small_model(tmp_path))})
    nlp.add_pipe("textcat_multilabel")
    examples = [Example.from_dict(nlp.make_doc("elves lie"), {"cats": {"rude": 1.0}})]
    nlp.initialize(lambda: examples)
    assert nlp.update(examples)["scm_portrayal"] == 0
    assert "portrayal_rho" not in nlp.evaluate(examples)
    assert component.reader.adapter.sha256 == small_adapter().sha256


def test_the_loss_and_its_gradient_are_those_of_the_whole_batch():
    import torch

    from scm_spacy.components.adapted_training import PortrayalTrainer

    long = " ".join(f"Elves lied {n} times{', and it rained' * 20}." for n in range(8))
    rated = [
        RatedText(long, "elves", {"trust": -1, "competence": 0.5}),
        RatedText("Elves help.", "elves", {"trust": 0.5, "sociability": 1, "warmth": -1}),
        RatedText("What a fool", "Jo", {"competence": -1}),
    ]
    model = PortrayalModel(small_adapter(), encoder_folder())
    trainer, sizes = PortrayalTrainer(model), []
    trainer.network.register_forward_pre_hook(
        lambda _, given: sizes.append(sum(len(tokens.ids) for tokens in given[0]))
    )
    loss = trainer.backpropagate(rated)
    assert max(sizes) <= 512 < sum(sizes) / 2

    first, second, third = (trainer.network(model.load()[0](x.passage())).mean(0) for x in rated)
    errors = [first[0] + 1, first[2] - 0.5, second[0] - 0.5, second[1] - 1, third[2] + 1]
    whole, weights = torch.stack(errors).square().mean(), list(trainer.network.parameters())
    assert loss == pytest.approx(whole.item(), rel=1e-5)
    for weight, gradient in zip(weights, torch.autograd.grad(whole, weights), strict=True):
        torch.testing.assert_close(weight.grad, gradient, atol=1e-5, rtol=1e-3)


def test_data_that_cannot_choose_a_model_is_refused(tmp_path):
    with pytest.raises(ScmError, match=r"Give a larger --paths\.dev"):
        train(CONFIG, overrides=settings(tmp_path, dev=DEV[:2]))
    with pytest.raises(ScmError, match="Name the tables of ratings"):
        train(CONFIG)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs symbolic links.")
def test_only_training_needs_torch(trained, tmp_path):
    (tmp_path / "packages").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "torch" not in path.name and "transformers" not in path.name:
            (tmp_path / "packages" / path.name).symlink_to(path)
    script = f"""
import importlib.util, json, site
site.addsitedir("packages")
assert importlib.util.find_spec("torch") is None
import spacy
from spacy.cli.train import train
nlp = spacy.load({str(trained / "model-best")!r})
try:
    train({str(CONFIG)!r}, overrides={settings(tmp_path)})
except ValueError as error:
    print(json.dumps([str(error), nlp({DEV["text"][0]!r})[0]._.scm_portrayal]))
"""
    output = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=tmp_path, text=True)
    message, found = json.loads(output.splitlines()[-1])
    assert "pip install 'scm_spacy[transformers]'" in message
    assert [found[scale] for scale in SCALES] == [
        *scores(spacy.load(trained / "model-best")).loc[0]
    ]
