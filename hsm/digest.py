"""A short digest of a run's inputs, which changes when they do."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.io.streams import is_file_name
from hsm.recordings import folder


def digest_input(path: Path, *, transcribed: bool = False, oov_list: Path | None = None) -> str:
    """Of a file's bytes, or of a folder's tables and the sizes and times of its other files."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    if not transcribed and not folder.is_data_directory(path):
        return _digest_folder(path)
    data = DataDirectory.load(path, transcribed=transcribed, oov_list=oov_list)
    digest = hashlib.sha256(repr((data.utterances, data.lexicon)).encode())
    for key, source in sorted(data.recordings.items()):
        stamps = list(map(_stamp, _files_in(source)))
        digest.update(repr((key, source, stamps)).encode())
    return digest.hexdigest()[:16]


def _digest_folder(path: Path) -> str:
    """Of its recordings and annotations. One that has neither is refused."""
    names = folder.find_files(path, folder.AUDIO_SUFFIXES + folder.ANNOTATION_SUFFIXES)
    if not names:
        raise folder.no_audio(path)
    stamps = [
        (str(one), _stamp(one)) for one in map(path.resolve().joinpath, names) if one.exists()
    ]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _files_in(source: str) -> Iterator[Path]:
    """The audio file, or the files that a command names."""
    words = [source]
    if not is_file_name(source):
        words = re.split(r"[\s|<=]+", source)
        with suppress(ValueError):
            words += shlex.split(source)
    for word in words:
        with suppress(OSError):
            if Path(word).is_file():
                yield Path(word)
