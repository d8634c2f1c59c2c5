"""ARCHIVE.json, which says how an archive was made."""

import json
from pathlib import Path
from typing import Any

from hsm.errors import HsmError
from hsm.io.streams import is_file_name

type Settings = dict[str, Any]


def sidecar_path(archive: str) -> Path:
    return Path(f"{archive}.json")


def format_sidecar(size: int, checksum: int, settings: Settings) -> bytes:
    described = {"archive_bytes": size, "crc32": checksum, "settings": settings}
    return f"{json.dumps(described, indent=1)}\n".encode()


def settings_beside(archive: str) -> Settings | None:
    return _read(archive).get("settings")


def checksum_beside(archive: str) -> int | None:
    """Of the matrices that were written."""
    return _read(archive).get("crc32")


def _read(archive: str) -> dict[str, Any]:
    """Nothing, if the archive came without one or has been replaced since."""
    path = sidecar_path(archive)
    if not is_file_name(archive) or not path.is_file():
        return {}
    try:
        sidecar = json.loads(path.read_bytes())
        current = sidecar["archive_bytes"] == Path(archive).stat().st_size
        return sidecar | {"settings": dict(sidecar["settings"])} if current else {}
    except ValueError, KeyError, TypeError, RecursionError:
        raise HsmError(f"{path}: does not hold feature settings; make the features again") from None
