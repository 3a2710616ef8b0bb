import pytest
import torch

from scm_spacy.detector.onednn import quick_linear_layers


@pytest.mark.parametrize("shape", [(3, 5, 16), (1, 1, 16), (7, 16)])
def test_predictions_are_those_of_torch(shape):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(16, 24), torch.randn(shape)
    with torch.inference_mode(), quick_linear_layers(inputs.device):
        ours = layer(inputs)
    torch.testing.assert_close(ours, layer(inputs))
