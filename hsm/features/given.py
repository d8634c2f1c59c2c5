"""Take a data directory's own features as they are, once they are known to be sound."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsm.data.directory import DataDirectory
from hsm.data.split import durations
from hsm.errors import HsmError, and_more
from hsm.features.archives import FeatureReader
from hsm.features.shift import FILE_NAME, shift_in
from hsm.io.atomic import write_text
from hsm.io.ctm import USUAL_SHIFT
from hsm.io.streams import is_file_name
from hsm.io.tables import read_table, write_table

_MOST_STRETCH = 1.12  # of the audio's length against that of the frames, less their window
_WINDOW = 0.06  # seconds


def import_features(sources: Mapping[str, Path], out: Path) -> int:
    """For the utterances of `out`, whose ids have the key of their source before them."""
    data, entries, shifts = DataDirectory.load(out, check_audio=False), dict[str, str](), {}
    for prefix, folder in sources.items():
        rows = read_table(features_table(folder))
        shifts[folder] = shift_in(folder) or USUAL_SHIFT
        entries |= {prefix + key: _absolute(row.rest) for key, row in rows.items()}
    (first, shift), *others = shifts.items()
    for folder, other in others:
        if other != shift:
            raise HsmError(f"{folder}: its frames are {other} s apart, but {first}'s {shift} s")
    entries = {key: entry for key, entry in entries.items() if key in data.utterances}
    if not entries:
        raise HsmError(f"{first / 'feats.scp'}: has none of the ids of the utterances")
    with tempfile.TemporaryDirectory() as scratch:
        write_table(table := Path(scratch, "feats.scp"), entries)
        try:
            lengths = {key: len(matrix) for key, matrix in FeatureReader(f"scp:{table}")}
        except HsmError as error:
            raise HsmError(str(error).replace(str(table), str(first / "feats.scp"))) from None
    _check_shift(lengths, durations(data), shift, first)

    missing = [key for key in data.utterances if not lengths.get(key)]
    if 10 * len(missing) > len(data.utterances):
        raise HsmError(f'{first / "feats.scp"}: has no frames of "{missing[0]}"{and_more(missing)}')
    kept = [key for key, length in lengths.items() if length]
    write_table(out / "skipped.txt", dict.fromkeys(missing, "has no frames in feats.scp"))
    write_table(out / "utt2num_frames", {key: lengths[key] for key in kept})
    write_text(out / FILE_NAME, f"{shift}\n")
    write_table(out / "feats.scp", {key: entries[key] for key in kept})
    return len(kept)


def features_table(folder: Path) -> Path:
    if not (table := folder / "feats.scp").is_file():
        raise HsmError(f"{folder}: has no feats.scp, which --front-end given needs")
    return table


def _absolute(entry: str) -> str:
    return str(Path(entry).absolute()) if is_file_name(entry) else entry


def _check_shift(
    lengths: Mapping[str, int], seconds: Mapping[str, float], shift: float, folder: Path
) -> None:
    known = np.array(
        [(seconds[key], count) for key, count in lengths.items() if seconds[key] > 0 < count]
    )
    if not len(known):
        return
    longest = np.median(known[:, 0] / known[:, 1])
    shortest = np.median((known[:, 0] - _WINDOW) / (known[:, 1] + 1))
    if not shortest / _MOST_STRETCH < shift < longest * _MOST_STRETCH:
        raise HsmError(
            f"{folder}: the features have a frame each {longest:.3f} s, not {shift} s; "
            f"write their shift, in seconds, to {folder / FILE_NAME}"
        )
