"""Long recordings: the score against the same speech in utterances, and memory for ten hours.

Usage: python-hsm -m benchmarks.long_recordings joined DATA REF WORK [run.sh options]
       python-hsm -m benchmarks.long_recordings ten-hours DATA WORK [run.sh options]
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from hsm.data.directory import DataDirectory
from hsm.io.audio import read_audio
from hsm.io.ctm import FRAMES_PER_SECOND, format_ctm, read_ctm

RUN = Path(__file__).parents[1] / "run.sh"
RATE = 44_100


def utterances(folder: Path, rate: int) -> dict[str, np.ndarray]:
    """Each cut to whole frames, so that a reference can be moved by whole frames."""
    step = rate // FRAMES_PER_SECOND
    recordings = DataDirectory.load(folder).recordings
    audio = ((key, read_audio(source, rate)) for key, source in recordings.items())
    return {key: samples[: len(samples) // step * step] for key, samples in audio}


def joined(folder: Path, reference: Path, work: Path, options: list[str]) -> None:
    (work / "audio").mkdir(parents=True, exist_ok=True)
    phones, lines, offset = read_ctm(reference), [], 0.0
    with soundfile.SoundFile(work / "audio/joined.wav", "w", RATE, 2) as file:
        for key, samples in utterances(folder, RATE).items():
            file.write(np.outer(samples.clip(-1, 1), [1, 0.7]))
            end = offset + len(samples) / RATE
            lines += [
                one._replace(start=offset + one.start, end=min(offset + one.end, end))
                for one in phones.get(key, [])
                if offset + one.start < end
            ]
            offset = end
    (work / "joined.ctm").write_text(format_ctm("joined", lines), encoding="utf-8")
    runs = {"utterances": (folder, reference), "joined": (work / "audio", work / "joined.ctm")}
    for name, (target, ref) in runs.items():
        command = [RUN, "--target", target, "--ref", ref, "--exp", work / name, *options]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        scores = json.loads((work / name / "scores.json").read_bytes())
        print(f"{name}: NMI {scores['nmi']}, F {scores['f_score']}", flush=True)


def ten_hours(folder: Path, work: Path, options: list[str]) -> None:
    """Ten names for one recording of an hour, which repeats the data's speech."""
    (work / "audio").mkdir(parents=True)
    hour = np.resize(np.concatenate(list(utterances(folder, 16_000).values())), 3600 * 16_000)
    soundfile.write(work / "audio/0.wav", hour, 16_000)
    del hour
    for number in range(1, 10):
        (work / f"audio/{number}.wav").hardlink_to(work / "audio/0.wav")
    command = [RUN, "--target", work / "audio", "--exp", work / "exp", *options]
    process, peak, largest = psutil.Popen(list(map(str, command))), 0, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in process.children(recursive=True)]
            peak, largest = max(peak, sum(sizes)), max([largest, *sizes])
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    print(f"peak memory of all processes together: {peak / 1e9:.2f} GB")
    print(f"and of the largest: {largest / 1e9:.2f} GB")
    print(f"report.html: {(work / 'exp/report.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["joined", data, ctm, out, *rest]:
            joined(Path(data), Path(ctm), Path(out), rest)
        case ["ten-hours", data, out, *rest]:
            ten_hours(Path(data), Path(out), rest)
        case _:
            sys.exit(__doc__)
