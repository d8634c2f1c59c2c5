#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script
from hsm.corpora.layout import beside, find, find_all, read_lines
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt, write_whole
from hsm.corpora.pronunciation import from_spelling
from hsm.corpora.recordings import RATE, read_recording
from hsm.corpora.references import read_timed_labels, tile, write_reference
from hsm.errors import HsmError
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment

KIT_DELAY = 0.06  # seconds by which the KIT alignment runs late
LIMSI_NON_SPEECH = {".": SILENCE, "!": "spn"}


@corpus_script(github("besacier/mboshi-french-parallel-corpus"))
def prepare(corpus: Path, out: Path) -> str:
    """Mboshi (Godard et al. 2018), as OUT/train, OUT/dev and OUT/all.

    Each has the reference kit.ctm; OUT/dev also has limsi.ctm.
    """
    parts: dict[str, list[Prompt]] = {"train": [], "dev": []}
    for part, prompts in parts.items():
        for wav in find_all(corpus, f"full_corpus_newsplit/{part}/*.wav"):
            text = " ".join(read_lines(beside(wav, ".mb.cleaned")))
            prompts.append(Prompt(wav.stem, wav.stem.split("_")[0], wav, text))
    alignments = find(corpus, "forced_alignments_supervised_spkr")
    limsi = read_limsi(find(alignments, "limsi-align/dev0.seg"))
    parts["all"] = parts["train"] + parts["dev"]
    kit = {one.key: read_kit(alignments, one.audio) for one in parts["all"]}
    if absent := limsi.keys() - kit.keys():
        raise HsmError(f"{corpus}: has no full_corpus_newsplit/dev/{min(absent)}.wav")

    write_reference(out / "dev" / "limsi.ctm", limsi)
    for part, prompts in parts.items():
        write_reference(out / part / "kit.ctm", {one.key: kit[one.key] for one in prompts})
        summary = write_whole(out / part, prompts, from_spelling())
    return summary


def read_kit(alignments: Path, wav: Path) -> list[Segment]:
    labels = read_timed_labels(
        alignments / "align-kit-old/all" / f"{wav.stem}.txt", "label start end"
    )
    corrected = (
        Segment(start - KIT_DELAY, end - KIT_DELAY, label.replace("SIL", SILENCE))
        for start, end, label, _ in labels
    )
    # LIMSI's alignment ends one frame before the audio, and the two should cover the same frames.
    frames = len(read_recording(wav)) * FRAMES_PER_SECOND // RATE - 1
    return tile(corrected, frames / FRAMES_PER_SECOND)


def read_limsi(path: Path) -> dict[str, list[Segment]]:
    """Lines are `id n:triphone 1 first-frame d1 d2 d3`, one Latin-1 character a phone."""
    alignments: dict[str, list[Segment]] = {}
    for number, line in enumerate(read_lines(path, "latin-1"), 1):
        if line.startswith("#") or not line:
            continue
        try:
            key, triphone, _, *counts = line.split(" ")
            first, *durations = map(int, counts)
            phone = triphone.partition(":")[2][1]
        except ValueError, IndexError:
            raise HsmError(f"{path}:{number}: expected `id n:triphone 1 frame d1 d2 d3`") from None
        segments = alignments.setdefault(key, [])
        start, end = first / FRAMES_PER_SECOND, (first + sum(durations)) / FRAMES_PER_SECOND
        segments.append(Segment(start if segments else 0, end, LIMSI_NON_SPEECH.get(phone, phone)))
    return alignments


prepare()
