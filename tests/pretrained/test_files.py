"""The encoder's files, and the file of trained weights."""

import os
import subprocess
import sys

import pytest
from small_portrayal import encoder_folder, save_small_model, small_adapter

from scm_spacy import ScmError
from scm_spacy.pretrained import adapter
from scm_spacy.pretrained.encoders import FILES
from scm_spacy.pretrained.portrayal import PortrayalModel


@pytest.fixture
def folder(tmp_path):
    for file in FILES:
        (tmp_path / file).symlink_to(encoder_folder() / file)
    return tmp_path


def test_the_variable_names_a_folder(folder, monkeypatch):
    monkeypatch.setenv("SCM_ENCODER", str(folder))
    assert small_adapter().encoder.files().tokenizer == folder / "tokenizer.json"


def test_a_missing_or_changed_file_is_named(folder):
    encoder = small_adapter().encoder
    (folder / "config.json").unlink()
    with pytest.raises(ScmError, match=r"has no config\.json"):
        encoder.files(folder)
    (folder / "config.json").write_bytes((encoder_folder() / "config.json").read_bytes() + b" ")
    with pytest.raises(ScmError, match=r"config\.json is not the file that the model was trained"):
        encoder.files(folder)


def test_with_no_network_the_error_says_what_to_fetch_and_where_to_put_it(tmp_path):
    code = "from scm_spacy.pretrained.portrayal import PortrayalModel; PortrayalModel().load()"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    encoder = PortrayalModel().adapter.encoder
    assert all(f"{encoder.name}/resolve/{encoder.revision}/{f}" in done.stderr for f in FILES)
    assert "--encoder" in done.stderr


def test_weights_are_read_from_their_file_or_a_pipeline(tmp_path):
    (tmp_path / "scm_portrayal").mkdir()
    path = save_small_model(tmp_path / "scm_portrayal")
    for source in (path, path.parent, tmp_path):
        assert PortrayalModel.read_adapter(source).sha256 == small_adapter().sha256


def test_weights_that_cannot_be_read_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ScmError, match="holds no portrayal models"):
        PortrayalModel.read_adapter(tmp_path)
    path = save_small_model(tmp_path)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ScmError, match="is damaged"):
        PortrayalModel.read_adapter(path)
    with monkeypatch.context() as patch:
        patch.setattr(adapter, "FORMAT", adapter.FORMAT + 1)
        save_small_model(tmp_path)
    with pytest.raises(ScmError, match="Upgrade"):
        PortrayalModel.read_adapter(path)


def test_the_runtime_keeps_no_telemetry(tmp_path):
    """Left to itself, it stores a device id and a queue of events in the user's cache folder."""
    code = f"""from scm_spacy.pretrained.portrayal import PortrayalModel as Model
Model(Model.read_adapter({str(save_small_model(tmp_path))!r})).load()"""
    cache = tmp_path / "cache"
    cache.mkdir()
    own = {"XDG_CACHE_HOME": str(cache), "SCM_ENCODER": str(encoder_folder())}
    plain = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run([sys.executable, "-c", code], env=plain | own, check=True)
    assert list(cache.iterdir()) == []


def test_a_download_is_announced(tmp_path, monkeypatch, caplog):
    encoder = small_adapter().encoder
    with caplog.at_level("INFO", "scm_spacy"):
        encoder.files()
        assert "Downloading" not in caplog.text
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(ScmError, match="could not be downloaded"):
            encoder._download("model.safetensors")
    assert f"Downloading the encoder {encoder.name}" in caplog.text
