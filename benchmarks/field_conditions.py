"""What noise, a room and a telephone cost in NMI.

Usage: python-hsm -m benchmarks.field_conditions DATA REF WORK [run.sh options]

Each condition is a copy of the data directory DATA, on which the units are found afresh.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.quality import RUN
from hsm.corpora.recordings import RATE, write_wav
from hsm.data.directory import DataDirectory
from hsm.features.conditions import coloured_noise, in_band, in_room, with_noise
from hsm.io.audio import read_audio

type Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]

CONDITIONS: dict[str, Change] = {
    "clean": lambda x, _: x,
    "noise": lambda x, random: with_noise(x, coloured_noise(len(x), 1, random), 10),
    "room": lambda x, random: in_room(x, 0.6, 0, random),
    "telephone": lambda x, _: in_band(x),
}


def changed(data: DataDirectory, change: Change, out: Path) -> Path:
    if not (out / "wav.scp").exists():
        random, recordings = np.random.default_rng(1), {}
        for number, (key, source) in enumerate(data.recordings.items()):
            samples = change(read_audio(source, RATE), random)
            recordings[key] = write_wav(out / f"{number}.wav", samples / max(abs(samples).max(), 1))
        replace(data, recordings=recordings).save(out)
    return out


def main(folder: Path, reference: str, work: Path, options: list[str]) -> None:
    data, scores = DataDirectory.load(folder), {}
    for name, change in CONDITIONS.items():
        target, exp = changed(data, change, work / "data" / name), work / name
        command = [RUN, "--target", target, "--ref", reference, "--exp", exp, "--stop-stage", "8"]
        subprocess.run([*map(str, command), *options], check=True, stdout=subprocess.DEVNULL)
        scores[name] = own = json.loads((exp / "scores.json").read_bytes())
        cost = scores["clean"]["nmi"] - own["nmi"]
        print(f"{name}: {own['nmi']} / {own['f_score']}, {own['units']} units; costs {cost:.1f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [data_name, ctm, work_name, *rest]:
            main(Path(data_name), ctm, Path(work_name), rest)
        case _:
            sys.exit(__doc__)
