"""A short digest of a run's inputs, which changes when they do."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsm.data.directory import DataDirectory
from hsm.io.streams import is_file_name


def digest_input(path: Path, *, transcribed: bool = False, oov_list: Path | None = None) -> str:
    """Of a file's bytes, or of a data directory's tables and its audio's sizes and times."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    data = DataDirectory.load(path, transcribed=transcribed, oov_list=oov_list)
    digest = hashlib.sha256(repr((data.utterances, data.lexicon)).encode())
    for key, source in sorted(data.recordings.items()):
        stamps = [(one.stat().st_size, one.stat().st_mtime_ns) for one in _files_in(source)]
        digest.update(repr((key, source, stamps)).encode())
    return digest.hexdigest()[:16]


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
