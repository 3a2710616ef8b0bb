import numpy as np
import pytest
from small_portrayal import encoder_folder, small_adapter
from tiny_encoders import save_encoder

from scm_spacy.pretrained.adapter import DENSE, Adapter, new_adapter
from scm_spacy.pretrained.encoders import Encoder
from scm_spacy.pretrained.network import Network, Tokens

INPUTS = [Tokens((2, 7, 4, 9, 3), (2,)), Tokens((2, 4, 8, 8, 6, 4, 3), (1, 5))]


@pytest.fixture(scope="module", params=["minilm", "roberta"])
def model(request, tmp_path_factory):
    """The folder of an encoder, and an adapter that changes it."""
    if request.param == "minilm":
        return encoder_folder(), small_adapter()
    folder = tmp_path_factory.mktemp("roberta")
    save_encoder(folder, "roberta")
    encoder = Encoder.of_folder(folder, "tiny")
    shapes = new_adapter(encoder, encoder.files(folder), "ab", 1, 2, 0).weights
    random = np.random.default_rng(0)
    weights = {n: random.normal(0, 0.3, w.shape).astype(np.float16) for n, w in shapes.items()}
    return folder, Adapter(encoder, ("a", "b"), weights)


def by_transformers(folder, adapter):
    import torch
    from transformers import AutoModel

    encoder = AutoModel.from_pretrained(folder).eval().requires_grad_(False)
    weights = {name: torch.tensor(weight).float() for name, weight in adapter.weights.items()}
    for name in weights:
        if name.endswith(".up"):
            _, number, part, _ = name.split(".")
            dense = encoder.get_submodule(f"encoder.layer.{number}.{DENSE[part]}")
            dense.weight += weights[name] @ weights[name.replace(".up", ".down")]
    pooled = [encoder(torch.tensor([ids]))[0][0, list(at)].mean(dim=0) for ids, at in INPUTS]
    return (torch.stack(pooled) @ weights["head.weight"].T + weights["head.bias"]).numpy()


def test_prediction_and_training_compute_what_transformers_does(model):
    from scm_spacy.pretrained.training import TrainableNetwork

    folder, adapter = model
    expected, files = by_transformers(folder, adapter), adapter.encoder.files(folder)
    assert Network(files, adapter)(INPUTS) == pytest.approx(expected, abs=1e-4)
    trainable = TrainableNetwork(files, adapter)
    assert trainable(INPUTS).detach().numpy() == pytest.approx(expected, abs=1e-4)
    assert trainable.adapter().sha256 == adapter.sha256


def test_a_result_does_not_depend_on_its_batch():
    adapter, random = small_adapter(), np.random.default_rng(0)
    network = Network(adapter.encoder.files(encoder_folder()), adapter)
    lengths = random.choice([4, 5, 30], 60)
    inputs = [Tokens(tuple(random.integers(1000, 9000, n).tolist()), (1,)) for n in lengths]
    alone = np.vstack([network([tokens]) for tokens in inputs])
    assert np.array_equal(network(inputs * 2), np.vstack([alone, alone]))
