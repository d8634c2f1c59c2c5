#!/usr/bin/env python-hsm
import csv
from pathlib import Path

from hsm.cli.corpus import corpus_script
from hsm.corpora.layout import find, find_all, read_lines
from hsm.corpora.origins import debian, github
from hsm.corpora.recordings import RATE, read_recording, write_wav

MUSIC = debian("asterisk-moh-opsound", "asterisk-moh-opsound-g722", "2.03-1.1")
CLIP = 5 * RATE  # as long as ESC's, so that each minute of sound counts alike


@corpus_script(github("karolpiczak/ESC-50"), MUSIC)
def prepare(sounds: Path, music: Path, out: Path) -> str:
    """Recordings without speech, as OUT/clips, for --noises.

    They are Karol Piczak's ESC-10 (CC BY), and music by Paul Shuler, Manolo Camp and Reno Project
    (CC BY-SA 3.0). The rest of ESC-50 is not for commercial use, and is left out.
    """
    rows = csv.DictReader(read_lines(find(sounds, "meta/esc50.csv")))
    paths = [sounds / "audio" / row["filename"] for row in rows if row["esc10"] == "True"]
    paths += find_all(music, "usr/share/asterisk/moh/*.g722")
    for path in paths:
        samples = read_recording(path)
        for number in range(len(samples) // CLIP):
            write_wav(out / "clips" / f"{path.stem}.{number}.wav", samples[number * CLIP :][:CLIP])
    return f"{len(paths)} recordings"


prepare()
