"""Tables for people, which open rightly in a spreadsheet and in R."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from hsm.io.atomic import atomic_write


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """CSV, with the byte-order mark without which Excel garbles IPA. None is an empty cell."""
    with atomic_write(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
        text.detach()


def _as_text(cell: object) -> object:
    """A spreadsheet would run such a text as a formula, but for an apostrophe before it."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
