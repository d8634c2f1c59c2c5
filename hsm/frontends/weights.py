"""A pretrained encoder's weights: which they are, and where they come from."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors
lazy import httpx2
lazy import huggingface_hub as hub

from hsm.errors import HsmError
from hsm.io.tensors import Tensors, checksum
lazy from hsm.frontends.wav2vec import PretrainedLayer
lazy from hsm.frontends.whisper import Whisper

_FILE, _OLDER_FILE, _CONFIG = "model.safetensors", "pytorch_model.bin", "config.json"
_LONGEST_WAIT = 600  # seconds; a far longer timeout overflows in the HTTP library
_USUAL_CURE = (
    f"give a folder that holds its {_FILE} with --encoder DIR, "
    "or learn with --prior light, which needs no download"
)
_OTHER_CURE = "check the model's name on the Hugging Face hub, or name a folder that holds it"
_NAME = re.compile(r"(?:model\.)?encoder\.((?:conv|embed|layers\.(\d+)\.).*)")


@dataclass(frozen=True)
class Weights:
    """Those of a Whisper encoder up to a block, or of a wav2vec 2.0, HuBERT or WavLM model."""

    blocks: int
    checksum: str
    repository: str | None = None  # on the Hugging Face hub
    revision: str | None = None
    files: tuple[str, ...] = (_FILE,)  # the weights first; Whisper needs no other

    @property
    def is_whisper(self) -> bool:
        return len(self.files) == 1

    def folder(self, given: str | None) -> Path:
        """The one given, or the hub's copy, which is downloaded if this machine has none."""
        if given:
            return Path(given).absolute()
        if not self.repository:
            raise HsmError("the model was trained with an encoder from a folder; give --encoder")
        with _from_hub(self.repository, _USUAL_CURE if self == WHISPER_BASE else _OTHER_CURE):
            return [_download(self.repository, one, self.revision) for one in self.files][0].parent

    def fetch(self, given: str | None) -> str:
        """The folder, once it is known to hold these weights."""
        folder = self.folder(given)
        self._check(folder, _checksum_in(folder, self.blocks, self.files))
        return str(folder)

    def load(self, given: str | None) -> Tensors:
        """Whisper's."""
        tensors = _read(folder := self.folder(given), self.blocks)
        self._check(folder, checksum({}, tensors))
        return tensors

    def encoder(
        self, given: str | None, layers: Sequence[int], device: str
    ) -> Callable[[np.ndarray], np.ndarray]:
        """From some seconds of samples to these layers, normalised. Row j is centred at 20j ms."""
        if self.is_whisper:
            return Whisper(self.load(given), layers, device)
        return PretrainedLayer(self.fetch(given), layers[0], device).rows

    def _check(self, folder: Path, found: str) -> None:
        if found != self.checksum:
            wanted = f"{self.repository} at revision {self.revision}" if self.repository else ""
            raise HsmError(
                f"{folder}: holds other weights than the model was trained with; it needs "
                f"{wanted or f'those with the checksum {self.checksum}'}"
            )


WHISPER_BASE = Weights(
    4, "1f9de699a95017f1", "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
)


def weights_in(given: str | None) -> Weights:
    """Those to train the usual front end on."""
    found = given and checksum({}, _read(Path(given), WHISPER_BASE.blocks))
    if not found or found == WHISPER_BASE.checksum:
        return WHISPER_BASE
    return Weights(WHISPER_BASE.blocks, found)


def weights_named(name: str, layer: int, given: str | None = None) -> Weights:
    """Those of a folder, or of a model on the hub, as far as this layer needs them."""
    folder, repository = Path(given or name), None
    if not folder.is_dir():
        with _from_hub(repository := name, _OTHER_CURE):
            folder = _download(name, _CONFIG, None).parent
    elif folder.parent.name == "snapshots" and not Path(name).is_dir():  # the hub's own copy
        repository = name
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        kind, most = (
            config["model_type"],
            config.get("encoder_layers") or config["num_hidden_layers"],
        )
    except OSError, ValueError, KeyError, TypeError:
        raise HsmError(f"{folder}: has no {_CONFIG} of a pretrained speech model") from None
    if kind not in ("whisper", "wav2vec2", "hubert", "wavlm"):
        raise HsmError(f"{name}: is a {kind} model, not whisper, wav2vec2, hubert or wavlm")
    if layer > most:
        raise HsmError(f"{name}: has the layers 0 to {most}")
    files: tuple[str, ...] = (_FILE,)
    revision = folder.name if repository else None
    if kind != "whisper":
        with _from_hub(name, _OTHER_CURE):
            there = [one for one in (_FILE, _OLDER_FILE) if (folder / one).is_file()]
            is_older = (
                not there and repository and not hub.file_exists(name, _FILE, revision=revision)
            )
        files = (
            (there or [_OLDER_FILE if is_older else _FILE])[0],
            _CONFIG,
            "preprocessor_config.json",
        )
    weights = Weights(max(layer, 1), "", repository, revision, files)
    folder = weights.folder(None if repository else str(folder))
    return replace(weights, checksum=_checksum_in(folder, weights.blocks, files))


def _download(name: str, file: str, revision: str | None) -> Path:
    if isinstance(cached := hub.try_to_load_from_cache(name, file, revision=revision), str):
        return Path(cached)
    # This fails at once without a network, where the download tries for half a minute.
    patience = min(hub.constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision), timeout=patience)
    return Path(hub.hf_hub_download(name, file, revision=revision))


@contextmanager
def _from_hub(name: str, cure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise HsmError(
            f"{name}: cannot be loaded, as it is not on this machine and cannot be downloaded "
            f"({type(error.__cause__ or error).__name__}); {cure}"
        ) from None


def _checksum_in(folder: Path, blocks: int, files: Sequence[str]) -> str:
    if len(files) == 1:
        return checksum({}, _read(folder, blocks))
    with (folder / files[0]).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _read(folder: Path, blocks: int) -> Tensors:
    if not (folder / _FILE).is_file():
        raise HsmError(f"{folder}: has no {_FILE}; --encoder takes a Whisper model's folder")
    try:
        with safetensors.safe_open(folder / _FILE, "numpy") as file:
            tensors = {
                found[1]: file.get_tensor(found[0])
                for found in map(_NAME.fullmatch, file.keys())
                if found and int(found[2] or 0) < blocks
            }
    except (safetensors.SafetensorError, TypeError) as error:
        raise HsmError(f"{folder / _FILE}: cannot be read ({error}); copy it again") from None
    if not {"conv1.weight", f"layers.{blocks - 1}.fc2.weight"} <= tensors.keys():
        raise HsmError(f"{folder}: is not a Whisper model with at least {blocks} blocks")
    return tensors
