"""recordings.json, which leads from a target's data directory back to the user's files."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hsm.annotations.files import Tie, read_document
from hsm.data.directory import DataDirectory
from hsm.format1 import offset_of_format_1
from hsm.io.atomic import write_text
from hsm.io.places import mover_for
from hsm.io.streams import is_file_name
from hsm.recordings.spans import Span

FILE_NAME = "recordings.json"


@dataclass(frozen=True)
class Recording:
    name: str  # the path of its exported files, without a suffix
    audio: str | None  # None if a command makes it
    duration: float = 0.0  # 0 if unknown
    annotations: list[Tie] = field(default_factory=list)
    pauses: list[Span] = field(default_factory=list)  # heard, and found to hold no speech


def save_catalogue(folder: Path, recordings: dict[str, Recording]) -> None:
    listed = {key: asdict(one) for key, one in recordings.items()}
    write_text(folder / FILE_NAME, json.dumps(listed, indent=1, ensure_ascii=False))


def came_from_folder(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def load_catalogue(folder: Path, data: DataDirectory) -> dict[str, Recording]:
    """Without the file, the recordings of `data`, named by their ids."""
    if came_from_folder(folder):
        listed = json.loads((folder / FILE_NAME).read_bytes())
        moved = mover_for(folder / FILE_NAME)
        return {key: _recording(fields, moved) for key, fields in listed.items()}
    return {
        key: Recording(
            "".join(quote(letter, safe="") if letter in "%/" else letter for letter in key),
            source if is_file_name(source) else None,
        )
        for key, source in data.recordings.items()
    }


def _recording(fields: dict[str, Any], moved: Callable[[str], str]) -> Recording:
    audio, ties = moved(fields["audio"]), []
    for one in fields["annotations"]:
        if isinstance(one, str):
            one = one, offset_of_format_1(read_document(Path(moved(one))).links, audio)
        ties.append(Tie(moved(one[0]), one[1]))
    return replace(Recording(**fields), audio=audio, annotations=ties)
