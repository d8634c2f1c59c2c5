"""recordings.json, which leads from a target's data directory back to the user's files."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from hsm.annotations.files import Tie, read_document
from hsm.data.directory import DataDirectory
from hsm.io.atomic import write_text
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
        return {key: _recording(fields) for key, fields in listed.items()}
    return {
        key: Recording(
            "".join(quote(letter, safe="") if letter in "%/" else letter for letter in key),
            source if is_file_name(source) else None,
        )
        for key, source in data.recordings.items()
    }


def _recording(fields: dict[str, Any]) -> Recording:
    ties = [
        _tie_of_format_1(one, fields["audio"]) if isinstance(one, str) else Tie(*one)
        for one in fields["annotations"]
    ]
    return replace(Recording(**fields), annotations=ties)


def _tie_of_format_1(path: str, audio: str) -> Tie:
    """That held no offset. Its utterances have the one of the link that names the audio."""
    links = read_document(Path(path)).links
    named = (one for one in links if Path(unquote("".join(one.urls[-1:]))).name == Path(audio).name)
    return Tie(path, next((one.offset for one in named), 0))
