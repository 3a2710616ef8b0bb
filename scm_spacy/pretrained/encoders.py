"""Get a public encoder's files, from a folder or the Hugging Face hub, and check them by hash."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scm_spacy.arrays import Array
from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path

#: Names a folder with the encoder's files, for every command and component on this machine.
FOLDER_VARIABLE = "SCM_ENCODER"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Encoder:
    """A BERT or RoBERTa model on the hub, held to the very bytes that a model was trained on."""

    name: str
    revision: str
    #: The SHA-256 of each of `FILES`.
    hashes: Mapping[str, str]

    @classmethod
    def of_folder(cls, folder: Path, name: str, revision: str = "main") -> "Encoder":
        """Describe the encoder whose files are in a folder."""
        return cls(name, revision, {file: sha256(folder / file) for file in FILES})

    def files(self, folder: PathInput | None = None) -> "EncoderFiles":
        """Find the files in `folder`, or else in that of `SCM_ENCODER`, or else on the hub."""
        folder = folder or os.environ.get(FOLDER_VARIABLE)
        paths = {}
        for file in FILES:
            path = user_path(folder) / file if folder else self._download(file)
            if not path.is_file():
                raise ScmError(f"The encoder's folder {folder} has no {file}. {self._by_hand()}")
            if sha256(path) != self.hashes[file]:
                raise ScmError(
                    f"{path} is not the file that the model was trained with: its SHA-256 is not "
                    f"{self.hashes[file]}. It may be damaged, or of another encoder. "
                    + (self._by_hand() if folder else f"Delete {path.resolve()}, and run again.")
                )
            paths[file] = path
        return EncoderFiles(paths)

    def _download(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        is_cached = try_to_load_from_cache(self.name, file, revision=self.revision)
        if file == "model.safetensors" and not is_cached:
            logging.getLogger("scm_spacy").info(
                "Downloading the encoder %s from the Hugging Face hub. Later runs skip this.",
                self.name,
            )
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        # The hub's client lets through the errors of whichever HTTP library it uses.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise ScmError(
                f"The encoder {self.name} is not on this machine, and could not be downloaded. "
                f"{self._by_hand()}\nThe hub's client said: {reason}"
            ) from error

    def _by_hand(self) -> str:
        links = "".join(
            f"\n  https://huggingface.co/{self.name}/resolve/{self.revision}/{file}"
            for file in FILES
        )
        return (
            f"Fetch these files into one folder:{links}\n"
            f"Then name the folder with --encoder, encoder= or the variable {FOLDER_VARIABLE}."
        )


class EncoderFiles:
    """The checked files of an encoder. Its weights are read one at a time, to spare memory."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.tokenizer, self._weights = paths["tokenizer.json"], paths["model.safetensors"]
        config = json.loads(paths["config.json"].read_bytes())
        self._kind: str = config["model_type"]
        if self._kind not in ("bert", "roberta") or config["hidden_act"] != "gelu":
            raise ScmError(f"The encoder must be a BERT or a RoBERTa, and not {self._kind!r}.")
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.epsilon: float = config["layer_norm_eps"]
        #: RoBERTa numbers its positions from just after the id of its padding token.
        self.first_position: int = config["pad_token_id"] + 1 if self._kind == "roberta" else 0

    def weight(self, name: str) -> Array:
        """A weight by its name in BERT, such as `embeddings.LayerNorm.bias`."""
        from safetensors import safe_open

        with safe_open(self._weights, "np") as file:
            names = file.keys()
            weight: Array = file.get_tensor(name if name in names else f"{self._kind}.{name}")
        return weight


def sha256(path: Path) -> str:
    """A file is read only once, for as long as it does not change."""
    status = path.stat()
    return _sha256(path.resolve(), status.st_size, status.st_mtime_ns)


@cache
def _sha256(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
