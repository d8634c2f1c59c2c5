"""The CPU time and peak memory of whole processes, against a matrix product as the yardstick."""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hsm.io.tables import read_rows

# A child starts with its parent's peak memory, so a small Python stands between.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


@threadpool_limits.wrap(1)
def seconds_of_g(lengths: Sequence[int]) -> float:
    """One (T x 79) @ (79 x 1200) float32 product for each utterance; the best of three passes."""
    random = np.random.default_rng(0)
    frames = random.standard_normal((max(lengths), 79), np.float32)
    rows = random.standard_normal((79, 1200), np.float32)
    passes = []
    for _ in range(3):
        started = time.process_time()
        for length in lengths:
            frames[:length] @ rows
        passes.append(time.process_time() - started)
    return min(passes)


def cpu_seconds() -> float:
    """Of all the children that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost_in_words(seconds: float, data: Path) -> str:
    lengths = [int(row.rest) for row in read_rows(data / "utt2num_frames")]
    return f"{seconds:.0f} CPU s, {seconds / seconds_of_g(lengths):.0f} G"


class Table:
    """Prints a Markdown row for each command that it runs."""

    def __init__(self, lengths: Sequence[int], log: Path) -> None:
        self._log = log
        self._g_per_frame = seconds_of_g(lengths) / sum(lengths)
        print(f"{sum(lengths)} frames; G is {1e6 * self._g_per_frame:.2f} µs a frame\n")
        print("| Process | CPU s | G | Peak MB |\n|---|---|---|---|")

    def run(self, name: str, frames: int, *command: object) -> None:
        with self._log.open("a") as log:
            measure = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
            seconds, peak = map(float, subprocess.check_output(measure, stderr=log).split())
        in_g = f"{seconds / (frames * self._g_per_frame):.1f}" if frames else ""
        print(f"| {name} | {seconds:.1f} | {in_g} | {peak / 1e6:.0f} |", flush=True)
