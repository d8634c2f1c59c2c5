"""A pretrained encoder's weights: which they are, and where they come from."""

import re
from dataclasses import dataclass
from pathlib import Path

import safetensors
lazy import httpx2
lazy import huggingface_hub as hub

from hsm.errors import HsmError
from hsm.io.tensors import Tensors, checksum

_FILE = "model.safetensors"
_NAME = re.compile(r"(?:model\.)?encoder\.((?:conv|embed|layers\.(\d+)\.).*)")


@dataclass(frozen=True)
class Weights:
    """Those of a Whisper encoder, up to a block."""

    blocks: int
    checksum: str
    repository: str | None = None  # on the Hugging Face hub
    revision: str | None = None

    def folder(self, given: str | None) -> Path:
        """The one given, or the hub's copy, which is downloaded if this machine has none."""
        if given:
            return Path(given).absolute()
        if not self.repository:
            raise HsmError("the model was trained with an encoder from a folder; give --encoder")
        name, revision = self.repository, self.revision
        try:
            if not isinstance(hub.try_to_load_from_cache(name, _FILE, revision=revision), str):
                # This fails at once without a network, where the download tries for half a minute.
                hub.get_hf_file_metadata(hub.hf_hub_url(name, _FILE, revision=revision))
            return Path(hub.hf_hub_download(name, _FILE, revision=revision)).parent
        except (OSError, httpx2.HTTPError) as error:
            raise HsmError(
                f"{self.repository}: is not on this machine, and cannot be downloaded "
                f"({type(error.__cause__ or error).__name__}); give a folder that holds its "
                f"{_FILE} with --encoder DIR, or learn with --prior light, which needs no download"
            ) from None

    def fetch(self, given: str | None) -> str:
        """The folder, once it is known to hold these weights."""
        self.load(folder := str(self.folder(given)))
        return folder

    def load(self, given: str | None) -> Tensors:
        folder = self.folder(given)
        tensors = _read(folder, self.blocks)
        if checksum({}, tensors) != self.checksum:
            wanted = f"{self.repository} at revision {self.revision}" if self.repository else ""
            raise HsmError(
                f"{folder}: holds other weights than the model was trained with; it needs "
                f"{wanted or f'those with the checksum {self.checksum}'}"
            )
        return tensors


WHISPER_BASE = Weights(
    4, "1f9de699a95017f1", "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
)


def weights_in(given: str | None) -> Weights:
    """Those to train a new front end on."""
    found = given and checksum({}, _read(Path(given), WHISPER_BASE.blocks))
    if not found or found == WHISPER_BASE.checksum:
        return WHISPER_BASE
    return Weights(WHISPER_BASE.blocks, found)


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
