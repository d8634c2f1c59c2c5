"""Several systems' scores over their seeds."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from hsm.errors import HsmError

_COLUMNS = {"nmi": "NMI", "f_score": "F-score", "units": "Units"}
_TITLES = _COLUMNS | {
    "pnmi": "PNMI",
    "per": "PER",
    "mapped_f_score": "F1",
    "mapped_r_value": "R-value",
    "one_to_one_per": "PER, one-to-one",
    "one_to_one_f_score": "F1, one-to-one",
    "one_to_one_r_value": "R-value, one-to-one",
    "bitrate": "Bitrate",
}
MEASURES = {"paper": list(_COLUMNS), "discophon": [*list(_TITLES)[len(_COLUMNS) :], "units"]}


class Summary(NamedTuple):
    label: str
    runs: int
    cells: list[tuple[str, str]]  # each column's mean and sample deviation; one run has none


def summarise(folder: Path, columns: Sequence[str]) -> Summary:
    runs = []
    for path in sorted(folder.glob("*/scores.json")):
        try:
            scores = json.loads(path.read_bytes())
            runs.append([float(scores[name]) for name in columns])
        except ValueError, KeyError, TypeError:
            raise HsmError(f"{path}: is not what hsm-score prints, or lacks a measure") from None
    if not runs:
        raise HsmError(f"{folder}: has no folder with a scores.json")
    named = folder / "label"
    label = named.read_text(encoding="utf-8") if named.exists() else folder.resolve().name
    cells = [
        (f"{fmean(values):.2f}", f"{stdev(values):.2f}" if len(runs) > 1 else "")
        for values in zip(*runs, strict=True)
    ]
    return Summary(" ".join(label.split()), len(runs), cells)


def as_markdown(rows: Sequence[Summary], columns: Sequence[str]) -> str:
    lines = [
        ["System", *(_TITLES[name] for name in columns), "Seeds"],
        ["---"] * (len(columns) + 2),
    ]
    for label, runs, cells in rows:
        escaped = re.sub(r"([\\|<>*_`\[\]&])", r"\\\1", label)
        lines.append([escaped, *(" ± ".join(filter(None, cell)) for cell in cells), str(runs)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_csv(rows: Sequence[Summary], columns: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["system", *(f"{name}_{part}" for name in columns for part in ("mean", "std")), "seeds"]
    )
    for label, runs, cells in rows:
        plain = re.sub(r"^(?=[=+@-])", "'", label)  # or a spreadsheet would run it
        writer.writerow([plain, *(part for cell in cells for part in cell), runs])
    return text.getvalue()
