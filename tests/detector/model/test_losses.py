import numpy as np
import pytest
import torch
from tiny_encoders import binary, posts
from torch.nn import functional

from scm_spacy.detector.model.heads import infer_heads
from scm_spacy.detector.model.inputs import Pair
from scm_spacy.detector.model.losses import Objective, class_weights, focal_loss, head_loss
from scm_spacy.errors import ScmError

GOLDS = [
    {**binary(1), "form=a": 0.5, "form=b": 0.25, "form=c": 0.25, "harm:x": 1, "harm:y": 0.3},
    {**binary(0.2), "harm:x": 0},
    {"form=a": 0, "form=b": 1, "form=c": 0, "harm:y": 1},
    binary(0),
]
FORM, HARM, STEREOTYPE = HEADS = infer_heads(GOLDS)
LOGITS = np.random.default_rng(0).normal(0, 2, (4, 7))


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
@pytest.mark.parametrize("weights", [None, "balanced", {"stereotype": 3, "harm:y": 0.5}])
def test_the_gradient_is_that_of_finite_differences(gamma, weights):
    objective = Objective(gamma, weights, {"form": 0.3})
    fitted = objective.fit(HEADS, GOLDS)
    expected = np.zeros_like(LOGITS)
    for place in np.ndindex(LOGITS.shape):
        step = np.zeros_like(LOGITS)
        step[place] = 1e-6
        up, down = (objective(HEADS, fitted, LOGITS + s, GOLDS)[0] for s in (step, -step))
        expected[place] = (up - down) / 2e-6
    gradient = objective(HEADS, fitted, LOGITS, GOLDS)[1]
    np.testing.assert_allclose(gradient, expected, atol=1e-8)
    missing = np.isnan(np.hstack([head.targets(GOLDS) for head in HEADS]))
    np.testing.assert_array_equal(gradient == 0, missing)


def test_cross_entropy_is_that_of_torch():
    logits, weights = LOGITS[:, :3], np.array([1, 2, 0.5])
    soft = np.random.default_rng(1).dirichlet([1, 1, 1], 4)
    expected = functional.cross_entropy(*map(torch.tensor, (logits, soft, weights)))
    assert head_loss(FORM, logits, soft, weights, 0)[0] == pytest.approx(expected.item())

    logits, soft = logits[:, :2], soft[:, :2]
    expected = functional.binary_cross_entropy_with_logits(
        torch.tensor(logits), torch.tensor(soft), pos_weight=torch.tensor([4.0, 1.0])
    )
    weights = class_weights(HARM, soft, {"harm:x": 4})
    assert head_loss(HARM, logits, soft, weights, 0)[0] == pytest.approx(expected.item())


def test_focal_loss_is_the_formula_of_the_paper():
    loss, _ = focal_loss(np.log([[0.9, 0.1]]), np.array([[1, 0]]), np.array([0.25, 0.75]), 2)
    assert loss == pytest.approx(-0.25 * 0.1**2 * np.log(0.9))


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_extreme_logits_stay_finite(gamma):
    loss, gradient = focal_loss(np.array([[900, -900]] * 2), np.eye(2), np.ones(2), gamma)
    assert loss == pytest.approx(1800)
    np.testing.assert_allclose(gradient, [[0, 0], [1, -1]], atol=1e-12)


def test_balanced_weights_count_only_labelled_texts():
    golds = [binary(1), binary(0), binary(0), binary(0), {"harm:x": 1}]
    found = class_weights(STEREOTYPE, STEREOTYPE.targets(golds), "balanced")
    assert found.tolist() == pytest.approx([2, 2 / 3])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ((-1, None, {}), "0 or more"),
        ((0, "balance", {}), "balanced"),
        ((0, {"stereo": 2}, {}), "class_weights names 'stereo'"),
        ((0, None, {"sexism": 2}), "head_weights names 'sexism'"),
        ((0, None, {"form": 0}), "at random"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(ScmError, match=message):
        Objective(*settings).fit(HEADS, GOLDS)


def test_the_gradient_reaches_every_part_of_the_network(train, examples):
    rows = [(f"{row[0]}{' a' * i}", "so true", GOLDS[i]) for i, row in enumerate(posts(4))]
    model = {"pooling": "labels", "private_width": 4, "max_batch_padding": 0}
    nlp = train(rows, 0, model=model, focal_gamma=2.0)
    detector, batch = nlp.get_pipe("scm_detector"), examples(nlp, rows)
    network = detector.model.shim.network.double()
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    detector.update(batch)
    texts = detector.model.split([Pair(*row[:2]) for row in rows])
    torch.manual_seed(0)
    for name, weights in network.named_parameters():
        # AngryBERT's private encoders read the embeddings but do not train them.
        if "pooler" in name or "word_embeddings" in name:
            continue
        step, losses = torch.randn_like(weights) * 1e-7, []
        for move in (step, -2 * step):
            weights.data += move
            losses.append(detector.get_loss(batch, detector.model.predict(texts))[0])
        weights.data += step
        expected = pytest.approx((losses[0] - losses[1]) / 2, rel=1e-4, abs=1e-14)
        assert (weights.grad * step).sum().item() == expected, name


def test_sub_batches_do_not_change_the_gradient_of_the_embeddings(train, examples):
    rows = [(f"{text}{' a' * i}", None, cats) for i, (text, _, cats) in enumerate(posts(6))]
    nlp = train(rows, 0, model={"max_batch_padding": 0})
    detector, batch = nlp.get_pipe("scm_detector"), examples(nlp, rows)
    network = detector.model.shim.network
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    table = network.encoder.get_input_embeddings()
    detector.update(batch)
    found, table.weight.grad, table.sparse = table.weight.grad, None, False
    logits = network.eval()(
        detector.model.split([Pair(*row[:2]) for row in rows]), [list(range(6))], 0
    )
    functional.cross_entropy(logits, torch.tensor([1, 0] * 3)).backward()
    assert found.abs().max() > 1e-3
    torch.testing.assert_close(found, table.weight.grad)
