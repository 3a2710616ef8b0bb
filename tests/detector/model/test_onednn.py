import pytest
import torch
from tiny_encoders import posts

from scm_spacy.detector.model.network import has_quick_bfloat16, onednn_linear_layers


@pytest.mark.parametrize("shape", [(3, 5, 16), (1, 1, 16), (7, 16)])
def test_predictions_are_those_of_torch(shape):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(16, 24), torch.randn(shape)
    with torch.inference_mode(), onednn_linear_layers(inputs.device):
        ours = layer(inputs)
    torch.testing.assert_close(ours, layer(inputs))


def test_bfloat16_is_not_used_without_onednn(train, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    asked, plain = (train(posts(4), 2, model={"mixed_precision": x}) for x in (True, False))
    assert asked("elves are all lazy").cats == plain("elves are all lazy").cats


@pytest.mark.parametrize("instructions", [True, False])
@pytest.mark.parametrize("built", [True, False])
@pytest.mark.parametrize("allowed", [True, False])
def test_bfloat16_needs_the_instructions_and_onednn(monkeypatch, instructions, built, allowed):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"bf16": instructions})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: built)
    monkeypatch.setattr(
        torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: allowed, raising=False
    )
    assert has_quick_bfloat16(torch.device("cpu")) == (instructions and built and allowed)
