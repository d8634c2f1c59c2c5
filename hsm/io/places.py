"""Keeps an experiment's tables true when it moves. They hold absolute paths, as Kaldi needs."""

import os
from collections.abc import Callable
from pathlib import Path

lazy from hsm.format1 import home_of_format_1

RECORDS = "stages"  # the folder by which an experiment is known
HOME = f"{RECORDS}/home"  # holds the path that its tables begin with


def home_of(exp: Path) -> str | None:
    if (exp / HOME).is_file():
        return os.fsdecode((exp / HOME).read_bytes()).removesuffix("\n")
    return home_of_format_1(exp)


def mover(home: str | None, exp: Path) -> Callable[[str], str]:
    """From a path under `home` to the same place under `exp`."""
    old, new = f"{home}/", f"{exp}/"

    def moved(path: str) -> str:
        there_already = len(new) >= len(old) and path.startswith(new)
        return (
            new + path.removeprefix(old)
            if home and path.startswith(old) and not there_already
            else path
        )

    return moved


def mover_for(table: Path | str) -> Callable[[str], str]:
    """For the paths in this table, wherever the experiment that holds it now is."""
    for folder in Path(table).resolve().parents:
        if (folder / RECORDS / "lock").is_file():
            return mover(home_of(folder), folder)
    return str
