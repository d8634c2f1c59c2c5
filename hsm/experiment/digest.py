"""A short digest of a run's inputs, which changes when they do."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsm.data.directory import DataDirectory, is_manifest
from hsm.io.sidecar import checksum_beside
from hsm.io.streams import is_file_name
from hsm.io.tables import read_scp
from hsm.recordings import folder


def digest_input(
    path: Path,
    *,
    transcribed: bool = False,
    oov_list: Path | None = None,
    inside: Path | None = None,
    as_data: bool = False,
) -> str:
    """Of a file's bytes, or of a folder's tables and the sizes and times of its other files.

    Files `inside` an experiment move with it, so their contents count, and not their place or time.
    With `as_data`, a lhotse manifest counts as the data directory that it describes.
    """
    if path.is_file() and not (as_data and is_manifest(path)):
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    home = inside.resolve() if inside and path.resolve().is_relative_to(inside.resolve()) else None

    def stamped(file: Path) -> tuple[str, object]:
        if home and file.resolve().is_relative_to(home):
            return str(file.resolve().relative_to(home)), digest_input(file)
        return str(file), _stamp(file)

    if not transcribed and not folder.is_data_directory(path):
        names = folder.find_files(path, folder.AUDIO_SUFFIXES + folder.ANNOTATION_SUFFIXES)
        if not names:
            raise folder.no_audio(path)
        return _digest(
            [stamped(one) for one in map(path.resolve().joinpath, names) if one.exists()]
        )
    data = DataDirectory.load(path, transcribed=transcribed, oov_list=oov_list)
    recordings = []
    for key, source in sorted(data.recordings.items()):
        files = list(map(stamped, _files_in(source)))
        name = files[0][0] if is_file_name(source) else source
        recordings.append((key, name, [stamp for _, stamp in files]))
    return _digest((data.utterances, data.lexicon), *recordings)


def digest_features(scp: Path) -> str:
    """Of the records that a table lists, wherever their archives now are."""
    entries = [(row.key, *_archive_and_place(row.rest)) for row in read_scp(scp)]
    archives = {
        name: checksum_beside(name) or list(map(_stamp, _files_in(name)))
        for name in {entry[1] for entry in entries}
    }
    return _digest([(key, archives[name], offset) for key, name, offset in entries])


def utterance_stamps(data: DataDirectory) -> dict[str, str]:
    """Each changes with the utterance's times, its speaker, or its recording's files."""
    files = {key: stamp_of_source(source) for key, source in data.recordings.items()}
    return {key: _digest(one, files[one.recording]) for key, one in data.utterances.items()}


def stamp_of_source(source: str) -> str:
    return _digest("" if is_file_name(source) else source, *map(_stamp, _files_in(source)))


def _archive_and_place(entry: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.*?):(\d+(?:\[.*\])?)", entry)
    return (found[1], found[2]) if found else (entry, "")


def _digest(*parts: object) -> str:
    return hashlib.sha256("".join(map(repr, parts)).encode()).hexdigest()[:16]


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
