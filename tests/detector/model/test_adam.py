import pytest
import spacy
import torch
from spacy.util import fix_random_seed
from thinc.api import Adam, RAdam, warmup_linear
from tiny_encoders import posts

from scm_spacy.detector.model import architecture


@pytest.mark.parametrize(
    "make",
    [
        lambda: Adam(warmup_linear(0.01, 2, 8), L2=0.01, eps=1e-4, grad_clip=0.05),
        lambda: Adam(0.01, L2=0.5, eps=1e-4, L2_is_weight_decay=False),
        lambda: RAdam(0.01, eps=1e-4),
    ],
)
def test_steps_are_those_of_thinc(encoders, examples, monkeypatch, make):
    def weights(steps):
        fix_random_seed(0)
        nlp, optimizer = spacy.blank("en"), make()
        detector = nlp.add_pipe("scm_detector", config={"model": {"name": encoders["bert"]}})
        batch = examples(nlp, posts(8))
        detector.initialize(lambda: batch, nlp=nlp)
        for _ in range(steps):
            nlp.update(batch, sgd=optimizer)
            optimizer.step_schedules()
        return torch.nn.utils.parameters_to_vector(detector.model.shim.network.parameters())

    ours = weights(5)
    monkeypatch.setattr(architecture, "is_plain_adam", lambda optimizer: False)
    assert (ours - weights(5)).abs().max() < 2e-5
    assert (ours - weights(0)).abs().max() > 1e-3
