"""Finding a corpus's files, with errors that name what is missing."""

import re
from pathlib import Path

from hsm.errors import HsmError


def find_all(folder: Path, pattern: str) -> list[Path]:
    """The matches of a glob, in either letter case, sorted. Hidden files never match."""
    any_case = re.sub("[A-Za-z]", lambda hit: f"[{hit[0].lower()}{hit[0].upper()}]", pattern)
    found = sorted(path for path in folder.glob(any_case) if not path.name.startswith("."))
    if not found:
        raise HsmError(f"{folder}: has no {pattern}; it is incomplete, or another corpus")
    return found


def find(folder: Path, pattern: str) -> Path:
    return find_all(folder, pattern)[0]


def read_lines(path: Path, encoding: str = "utf-8-sig") -> list[str]:
    try:
        return path.read_text(encoding).removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise HsmError(f"{path}: is not {encoding.removesuffix('-sig')} text") from None


def beside(path: Path, suffix: str) -> Path:
    """The file with the same stem and another suffix, in either letter case."""
    for sibling in (path.with_name(path.stem + ending) for ending in (suffix, suffix.upper())):
        if sibling.is_file():
            return sibling
    raise HsmError(f"{path.with_name(path.stem + suffix)}: is missing from the corpus")
