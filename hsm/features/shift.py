"""Features whose frames are not 10 ms apart, and Kaldi's file `frame_shift` that says so."""

from pathlib import Path

lazy import numpy as np

from hsm.errors import HsmError
from hsm.io.ctm import USUAL_SHIFT
from hsm.io.tables import read_rows
from hsm.settings.table import SETTINGS

FILE_NAME = "frame_shift"


def shift_in(folder: Path) -> float | None:
    """In seconds, if the folder has the file."""
    if not (path := folder / FILE_NAME).is_file():
        return None
    values = SETTINGS["frame_shift"].values
    text = " ".join(f"{row.key} {row.rest}" for row in read_rows(path)).strip()
    try:
        return values.parse(text)
    except ValueError:
        raise HsmError(
            f'{path}: must hold the seconds between frames, {values.description}, not "{text[:40]}"'
        ) from None


def at_usual_shift(rows: np.ndarray, shift: float) -> np.ndarray:
    """For each 10 ms, the row that holds its centre."""
    if shift == USUAL_SHIFT:
        return rows
    centres = (np.arange(round(len(rows) * shift / USUAL_SHIFT)) + 0.5) * USUAL_SHIFT
    return rows.take((centres / shift).astype(int), axis=0, mode="clip")
