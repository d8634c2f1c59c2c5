"""hsm-align beside the Montreal Forced Aligner, each trained on the same speech.

Usage: python-hsm -m benchmarks.alignment DATA REF WORK

DATA is a data directory with text and lexicon.txt, and REF a CTM of the same phones, which people
placed. Without `mfa` on PATH, only ours is measured.
"""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.quality import RUN
from benchmarks.timing import measure
from hsm.annotations.files import read_tiers
from hsm.corpora.recordings import RATE, write_wav
from hsm.data.directory import DataDirectory
from hsm.io.audio import read_audio
from hsm.io.ctm import SILENCE, Segment, read_ctm

type Alignment = Mapping[str, Sequence[Segment]]

TOLERANCE = 0.02 + 1e-6


def edges_of(segments: Sequence[Segment]) -> list[float]:
    """Each phone's start, and the last one's end."""
    spoken = [one for one in segments if one.label not in ("", SILENCE)]
    return [one.start for one in spoken] + [one.end for one in spoken[-1:]]


def near_share(reference: Alignment, found: Alignment) -> float:
    """In percent. The edges of an utterance that was not aligned count as wrong."""
    hits = []
    for key, segments in reference.items():
        theirs, ours = edges_of(segments), edges_of(found.get(key, []))
        same = len(ours) == len(theirs)
        hits += list(abs(np.subtract(ours, theirs)) < TOLERANCE) if same else [False] * len(theirs)
    return 100 * float(np.mean(hits))


def with_mfa(folder: Path, work: Path) -> tuple[float, Alignment]:
    data = DataDirectory.load(folder, transcribed=True)
    for key, one in data.utterances.items():
        path = work / "corpus" / one.speaker / f"{key}.wav"
        write_wav(path, read_audio(data.recordings[one.recording], RATE))
        path.with_suffix(".lab").write_text(" ".join(one.words or ()))
    entries = (data.lexicon or {}).items()
    lines = (f"{word}\t{' '.join(phones)}\n" for word, own in entries for phones in own)
    (work / "words.dict").write_text("".join(lines))
    files = work / "corpus", work / "words.dict", work / "model.zip"
    places = "--output_directory", work / "out", "--temporary_directory", work / "tmp"
    seconds = measure("mfa", "train", *files, *places, "--clean", "--num_jobs", 1).seconds
    grids = work.glob("out/*/*.TextGrid")
    return seconds, {path.stem: read_tiers(path)[-1].segments for path in grids}


def main(folder: Path, reference_file: Path, work: Path) -> None:
    reference, exp = read_ctm(reference_file), work / "hsm"
    command = [RUN.with_name("bin") / "hsm-align", "--target", folder, "--exp", exp, "--stage", "0"]
    ours = measure(*command).seconds
    print(
        f"hsm-align: {near_share(reference, read_ctm(exp / 'phones.ctm')):.1f}%, {ours:.0f} CPU s"
    )
    if shutil.which("mfa"):
        theirs, found = with_mfa(folder, work / "mfa")
        print(f"mfa train: {near_share(reference, found):.1f}%, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
