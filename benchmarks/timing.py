"""The time and peak memory of whole processes, against a matrix product as the yardstick."""

import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hsm.io.tables import read_rows

ROOT = Path(__file__).resolve().parents[1]
# A child starts with its parent's peak memory, so a small Python stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.monotonic()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(used.ru_utime + used.ru_stime, peak, time.monotonic() - started)
sys.exit(status)
"""
_FRAMES_FOR_G = 300_000


class Cost(NamedTuple):
    seconds: float  # of CPU, user and system
    peak: float  # bytes, of the largest process
    wall: float = 0.0


def measure(*command: object, env: Mapping[str, str] | None = None) -> Cost:
    words = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", env=env)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words[4:])} failed:\n{done.stderr[-2000:]}")
    return Cost(*map(float, done.stdout.split()))


@threadpool_limits.wrap(1)
def seconds_of_g(lengths: Sequence[int], width: int = 79, columns: int = 1200) -> float:
    """One (T x 79) @ (79 x 1200) float32 product for each utterance; the best of three samples."""
    sample = lengths[:: sum(lengths) // _FRAMES_FOR_G + 1]
    random = np.random.default_rng(0)
    frames = random.standard_normal((max(sample), width), np.float32)
    rows = random.standard_normal((width, columns), np.float32)
    passes = []
    for _ in range(3):
        started = time.process_time()
        for length in sample:
            frames[:length] @ rows
        passes.append(time.process_time() - started)
    return min(passes) * sum(lengths) / sum(sample)


def lengths_of(data: Path) -> list[int]:
    return [int(row.rest) for row in read_rows(data / "utt2num_frames")]


def cpu_seconds() -> float:
    """Of all the children that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost_in_words(seconds: float, data: Path) -> str:
    return f"{seconds:.0f} CPU s, {seconds / seconds_of_g(lengths_of(data)):.0f} G"


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
