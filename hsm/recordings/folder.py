"""The recordings in a folder, their ids, and the annotation files beside them."""

import mimetypes
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from hsm.annotations.tier import unused_name
from hsm.data.directory import is_manifest
from hsm.errors import HsmError, and_more
from hsm.io.tables import nfc

# In order of preference: of session.wav and session.mp4, the first gets the id "session".
AUDIO_SUFFIXES = tuple(
    re.findall(
        r"\S+",
        """.wav .wave .bwf .rf64 .w64 .flac .aif .aiff .aifc .caf .au .sph .nist .wv1 .ogg .oga
        .opus .mp3 .mp2 .m4a .aac .amr .3ga .wma .mka .mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg
        .mts .m2ts .3gp .wmv .ogv .m2t .ts .mod .tod .mxf .vob .dv .flv .f4v .3g2 .3gpp .asf .qt
        .mqv .insv .divx .m4b .m4r .mpa .ac3 .eac3 .wv .ape .spx .weba .awb .gsm .dss .voc .snd""",
    )
)
ANNOTATION_SUFFIXES = (".eaf", ".textgrid")
TRANSCRIPT_SUFFIXES = (".lab", ".txt")
_DOCUMENT_SUFFIXES = (".pfsx", ".lab", ".ctm", ".pdf", ".json", ".doc", ".docx", ".xls", ".xlsx")


def is_data_directory(folder: Path) -> bool:
    """Or a lhotse manifest, which is read as one."""
    return (folder / "wav.scp").exists() or (folder / "feats.scp").exists() or is_manifest(folder)


def find_files(folder: Path, suffixes: Collection[str] | None) -> list[Path]:
    """Sorted and relative to `folder`. Hidden names are left out, and links are followed."""

    def fail(error: OSError) -> None:
        raise error

    found, visited = [], {folder.resolve()}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        # Real folders first, so that a link to one of them is the duplicate.
        for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name)):
            if name.startswith(".") or (real := Path(parent, name).resolve()) in visited:
                folders.remove(name)
            else:
                visited.add(real)
        inside = Path(parent).relative_to(folder)
        paths = (inside / name for name in names if not name.startswith("."))
        found += [path for path in paths if suffixes is None or path.suffix.lower() in suffixes]
    return sorted(found)


def find_ignored(folder: Path) -> dict[Path, str]:
    """For each suffix that may be a recorder's but is not known, its first file and a remark."""
    by_suffix: dict[str, list[Path]] = {}
    for path in find_files(folder, None):
        by_suffix.setdefault(path.suffix.lower(), []).append(path)
    return {
        paths[0]: f"is ignored for its suffix{and_more(paths)}; if it is a recording, convert it"
        for suffix, paths in by_suffix.items()
        if suffix not in (*AUDIO_SUFFIXES, *ANNOTATION_SUFFIXES, *_DOCUMENT_SUFFIXES)
        and not mimetypes.types_map.get(suffix, "").startswith(("text/", "image/"))
    }


def stem_of(path: Path) -> str:
    return nfc(path.with_suffix("").as_posix())


def id_of(name: str) -> str:
    """Ids hold no white space."""
    return re.sub(r"[\s\0-\x1f\ufeff\ud800-\udfff]", "_", name)


def no_audio(folder: Path) -> HsmError:
    return HsmError(
        f"{folder}: holds no audio files (WAV, FLAC, MP3, M4A, video, ...) and no wav.scp; "
        "name the folder that has the recordings"
    )


def find_recordings(folder: Path) -> dict[str, tuple[str, Path]]:
    """Each id's name, which is its path without the suffix where that is unique, and its path."""
    paths = find_files(folder, AUDIO_SUFFIXES)
    if not paths:
        raise no_audio(folder)

    def precedence(path: Path) -> tuple[bool, int]:
        return id_of(stem_of(path)) != stem_of(path), AUDIO_SUFFIXES.index(path.suffix.lower())

    found: dict[str, tuple[str, Path]] = {}
    stems: set[str] = set()
    for path in sorted(paths, key=precedence):
        name = nfc(path.as_posix()) if stem_of(path) in stems else stem_of(path)
        stems.add(name)
        found[unused_name(id_of(name), found)] = name, path
    return dict(sorted(found.items()))


def by_stem(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """ELAN's file comes before Praat's."""
    grouped: dict[str, list[Path]] = {}
    for path in sorted(paths, key=lambda path: path.suffix.lower()):
        grouped.setdefault(stem_of(path), []).append(path)
    return grouped
