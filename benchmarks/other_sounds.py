"""How much of other sounds a model's front end takes for speech, and how much speech it keeps.

Usage: python-hsm -m benchmarks.other_sounds MODEL ESC-50 DATA REF

ESC-50 is a copy of github.com/karolpiczak/ESC-50; the shipped prior has heard only its ESC-10.
"""

import csv
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hsm.corpora.recordings import RATE
from hsm.data.directory import DataDirectory
from hsm.features.conditions import coloured_noise, whispered, with_noise
from hsm.io.audio import read_audio
from hsm.io.ctm import SILENCE, read_ctm
from hsm.model import load_front_end
from hsm.scoring.frames import frame_labels

KINDS = {
    "knocks": ("door_wood_knock", "footsteps", "clapping"),
    "wind": ("wind", "thunderstorm"),
    "traffic": ("engine", "car_horn", "siren", "train"),
    "bells and birds": ("church_bells", "chirping_birds"),
}
_CLIPS, _UTTERANCES = 8, 150


def main(model: Path, sounds: Path, folder: Path, reference_file: Path) -> None:
    front_end = load_front_end(model)
    new_stream, random = front_end.extractor(), np.random.default_rng(0)

    def spoken(samples: np.ndarray) -> np.ndarray:
        stream = new_stream()
        stream.feed(samples)
        return front_end.spoken(stream.finish())

    rows = list(csv.DictReader((sounds / "meta/esc50.csv").read_text().splitlines()))
    for kind, classes in KINDS.items():
        files = [
            [row["filename"] for row in rows if row["category"] == one][:_CLIPS] for one in classes
        ]
        clips = (read_audio(str(sounds / "audio" / name), RATE) for own in files for name in own)
        print(f"{kind}: {100 * np.concatenate([*map(spoken, clips)]).mean():.1f}% taken for speech")

    data, reference = DataDirectory.load(folder), read_ctm(reference_file)
    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "speech": lambda x: x,
        "whispered": lambda x: whispered(x, random),
        "in noise at 0 dB": lambda x: with_noise(x, coloured_noise(len(x), 1, random), 0),
    }
    for name, change in changes.items():
        kept = []
        for key in sorted(reference)[:: len(reference) // _UTTERANCES + 1]:
            marks = spoken(change(read_audio(data.recordings[key], RATE)))
            labels = frame_labels(reference[key], {SILENCE: 0}, key)[: len(marks)]
            kept += list(marks[: len(labels)][labels > 0])
        print(f"{name}: {100 * np.mean(kept):.1f}% kept")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
