"""Loading a sentence encoder, on a tiny one with random weights."""

import logging

import pytest
from tiny_encoders import save_encoder

from scm_spacy import ScmWarning, load_embeddings


@pytest.fixture
def folder_without(tmp_path):
    """Save an encoder that has one weight too many, and lacks those with `part` in their name."""

    def folder_without(part):
        from safetensors.numpy import load_file, save_file

        file = f"{save_encoder(tmp_path, 'bert')}/model.safetensors"
        weights = {key: value.copy() for key, value in load_file(file).items() if part not in key}
        save_file(weights | {"head.bias": next(iter(weights.values()))}, file, {"format": "pt"})
        return tmp_path

    return folder_without


def test_loading_and_saving_print_nothing(folder_without, capsys, caplog, monkeypatch):
    folder = folder_without("pooler")
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    capsys.readouterr()
    assert load_embeddings(folder).to_bytes()
    assert (capsys.readouterr().err, caplog.messages) == ("", [])


def test_weights_that_would_be_random_are_named(folder_without):
    with pytest.warns(ScmWarning, match="lacks weights.*word_embeddings"):
        load_embeddings(folder_without("word_embeddings"))


def test_a_prompt_does_not_push_out_the_end_of_a_text(folder_without):
    encoder = load_embeddings(folder_without("pooler"))
    encoder.model.max_seq_length = 8
    encoder.model.prompts, encoder.model.default_prompt_name = {"own": "so true "}, "own"
    lazy, rude = encoder(["elves are all all all lazy", "elves are all all all rude"])
    assert lazy != pytest.approx(rude, abs=1e-4)
