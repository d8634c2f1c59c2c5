"""How often a unit's commonest reference phone is among its three IPA hints.

Usage: python-hsm -m benchmarks.ipa_hints EXP PRIOR REF

Counted over the speech frames whose reference phone some source language has.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hsm.data.pool import split_name
from hsm.io.ctm import SILENCE, read_ctm
from hsm.model import Model
from hsm.scoring.frames import PairedFrames, pair_frames


def untied(phone: str) -> str:
    return phone.replace("\u0361", "")


def hit_rate(frames: PairedFrames, hints: Mapping[str, Sequence[str]], prior: Model) -> float:
    known = {split_name(unit)[1] for unit in prior.topology.units} - {SILENCE}
    counts = frames.confusion()
    weights = counts[[phone in known for phone in frames.phones]].sum(axis=0)
    majority = [frames.phones[row] for row in counts.argmax(axis=0)]
    hits = [
        untied(one) in map(untied, hints.get(unit, ()))
        for one, unit in zip(majority, frames.units, strict=True)
    ]
    return 100 * float(np.average(hits, weights=weights))


def main(exp: Path, prior_file: Path, reference: Path) -> None:
    frames = pair_frames(read_ctm(reference), read_ctm(exp / "units.ctm"))
    hints, prior = Model.load(exp / "final.mdl").hints, Model.load(prior_file)
    for top in (1, 3):
        first = {unit: symbols[:top] for unit, symbols in hints.items()}
        print(f"among the first {top}: {hit_rate(frames, first, prior):.1f}%")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
