"""All the texts in these tests are invented."""

import pytest
from tiny_encoders import save_encoder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The settings with which detector-cpu trains in a moment."""
    return {
        "vars.encoder": save_encoder(tmp_path_factory.mktemp("encoder"), "bert"),
        "nlp.lang": "xx",
        "training.max_steps": 30,
        "training.eval_frequency": 30,
        "training.optimizer.learn_rate.initial_rate": 0.01,
        "training.optimizer.learn_rate.warmup_steps": 1,
    }


@pytest.fixture(scope="session")
def save_data():
    """Write a folder from the (text, context, cats) of each split."""
    from scm_spacy.detector.data.docbins import LabelledText, write_folder

    def save_data(folder, tables=None, **sides):
        sides = {
            split: [LabelledText(text, context or "", cats) for text, context, cats in rows]
            for split, rows in sides.items()
        }
        write_folder(folder, sides, tables or {}, {}, "xx")
        return folder

    return save_data
