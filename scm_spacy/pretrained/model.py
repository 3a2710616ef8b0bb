"""What the ready-trained models share: finding their weights, and loading their encoder."""

import threading
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from scm_spacy.errors import ScmError
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.pretrained.adapter import Adapter
from scm_spacy.pretrained.network import Network
from scm_spacy.pretrained.tokenizer import Tokenizer

T = TypeVar("T", bound=Tokenizer)

#: For each kind of model, the hash and the parts of the one that was loaded last.
_loaded: dict[str, tuple[str, tuple[Any, Network]]] = {}
_loading = threading.Lock()


class AdaptedModel(Generic[T]):
    """An encoder with an adapter. It is cheap to pickle, and a process loads its encoder only once.

    Args:
        adapter: The trained weights. The default is the ready-trained model.
        encoder: A folder with the encoder's files, in place of the hub.
    """

    #: What it is a model of, and the spaCy component that trains it further.
    subject: ClassVar[str]
    component: ClassVar[str]
    #: The name of its weights, in this package and in a saved component's folder.
    file: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    tokenizer: type[T]

    def __init__(self, adapter: Adapter | None = None, encoder: PathInput | None = None) -> None:
        self.adapter, self.encoder = adapter or _ready_adapter(self.file), encoder
        self._parts: tuple[T, Network] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_parts": None}

    def load(self) -> tuple[T, Network]:
        """Fetch and load the encoder, unless this model has it or was its kind's last to load."""
        with _loading:
            if self._parts is None:
                encoder, key = self.adapter.encoder.files(self.encoder), self.adapter.sha256
                if self.subject not in _loaded or _loaded[self.subject][0] != key:
                    _loaded.pop(self.subject, None)
                    parts = self.tokenizer(encoder.tokenizer), Network(encoder, self.adapter)
                    _loaded[self.subject] = key, parts
                self._parts = _loaded[self.subject][1]
            return self._parts

    @classmethod
    def find(cls, path: PathInput) -> list[Path]:
        """The file itself, or the files of this model's weights in a saved pipeline."""
        path = user_path(path)
        return [path] if path.is_file() else [*path.glob(cls.file), *path.glob(f"*/{cls.file}")]

    @classmethod
    def read_adapter(cls, path: PathInput) -> Adapter:
        """Read the weights from their file, or from a saved pipeline that has the component."""
        found = cls.find(path)
        if len(found) != 1:
            raise ScmError(
                f"{path} holds {len(found) or 'no'} {cls.subject} models. Name a pipeline with one "
                f"{cls.component} that began as the ready-trained model, such as the model-best "
                f"of spacy train, or its {cls.file}."
            )
        adapter = Adapter.from_bytes(found[0].read_bytes(), found[0])
        if adapter.outputs != cls.outputs:
            outputs = ", ".join(adapter.outputs)
            raise ScmError(f"{found[0]} is a model of {outputs}, not of {cls.subject}.")
        return adapter


def absolute(path: PathInput | None) -> Path | None:
    """Files are read on first use, perhaps on a Dask worker or from another working folder."""
    return user_path(path).absolute() if path else None


@cache
def _ready_adapter(file: str) -> Adapter:
    return Adapter.from_bytes(files(__package__).joinpath(file).read_bytes())
