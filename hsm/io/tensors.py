"""Safetensors files with a kind, a format version and a checksum. Nothing is pickled."""

import copy
import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from hsm.errors import HsmError
from hsm.io.atomic import atomic_write

FORMAT_VERSIONS = {"model": 2}  # the other kinds of file are still at 1
_MALFORMED = (
    safetensors.SafetensorError,
    AttributeError,
    KeyError,
    OSError,
    RecursionError,
    TypeError,
    ValueError,
)

Tensors = dict[str, np.ndarray]


class Contents(NamedTuple):
    header: dict[str, Any]
    tensors: Tensors
    version: int
    checksum: str


def checksum(header: dict[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        digest.update(np.ascontiguousarray(tensor).data)
    return digest.hexdigest()[:16]


def save_tensors(path: Path, kind: str, header: dict[str, Any], tensors: Tensors) -> None:
    envelope = {
        "format": f"hsm-{kind}",
        "version": FORMAT_VERSIONS.get(kind, 1),
        "checksum": checksum(header, tensors),
        "header": header,
    }
    # One key, because safetensors writes several in no fixed order.
    metadata = {"hsm": json.dumps(envelope, sort_keys=True)}
    contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    with atomic_write(path) as stream:
        stream.write(safetensors.numpy.save(contiguous, metadata))


def load_tensors(path: Path, kind: str) -> Contents:
    path.open("rb").close()  # safetensors' own errors omit the cause or the name
    try:
        with safetensors.safe_open(path, "numpy") as file:
            envelope = json.loads(file.metadata()["hsm"])
            if envelope["format"] != f"hsm-{kind}":
                raise HsmError(f"{path}: is an {envelope['format']} file, not an hsm-{kind} file")
            if not 1 <= envelope["version"] <= FORMAT_VERSIONS.get(kind, 1):
                raise HsmError(f"{path}: has format version {envelope['version']}; upgrade hsm")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        header, intact = envelope["header"], envelope["checksum"]
        if not isinstance(header, dict):
            raise TypeError
    except _MALFORMED:
        raise HsmError(f"{path}: is not an hsm {kind} file, or is truncated") from None
    if checksum(header, tensors) != intact:
        raise HsmError(f"{path}: is damaged (its checksum does not match); make it again")
    return Contents(header, tensors, envelope["version"], intact)


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: Tensors) -> Tensors:
    start = f"{prefix}/"
    return {name[len(start) :]: value for name, value in tensors.items() if name.startswith(start)}


def taken_apart(value: object, prefix: str) -> tuple[dict[str, Any], Tensors]:
    """A dataclass as JSON, and its arrays by their paths from `prefix`."""
    tensors: Tensors = {}

    def without_arrays(fields: dict[str, Any], path: str) -> dict[str, Any]:
        tensors.update(
            (f"{path}/{name}", one) for name, one in fields.items() if isinstance(one, np.ndarray)
        )
        return {
            name: without_arrays(one, f"{path}/{name}") if isinstance(one, dict) else one
            for name, one in fields.items()
            if not isinstance(one, np.ndarray)
        }

    return without_arrays(msgspec.to_builtins(value, builtin_types=[np.ndarray]), prefix), tensors


def put_together[T](kind: type[T], fields: dict[str, Any], tensors: Tensors, prefix: str) -> T:
    """The inverse of `taken_apart`. Raises ValueError unless every part has its declared type."""
    fields = copy.deepcopy(fields)
    for path, tensor in under_prefix(prefix, tensors).items():
        *parents, name = path.split("/")
        place = fields
        for parent in parents:
            place = place.setdefault(parent, {})
        place[name] = tensor
    return msgspec.convert(fields, kind)
