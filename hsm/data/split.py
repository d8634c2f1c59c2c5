"""Share work among jobs by its duration."""

import heapq
from collections.abc import Mapping
from pathlib import Path

lazy import soundfile

from hsm.data.directory import DataDirectory
from hsm.io.streams import is_file_name

_TYPICAL_BYTES_PER_SECOND = 16_000  # of audio whose header libsndfile cannot read


def balance(costs: Mapping[str, float], jobs: int) -> list[list[str]]:
    """At most `jobs` sorted lists of keys, none empty: each, costliest first, to the idlest job."""
    shares: list[list[str]] = [[] for _ in range(min(jobs, len(costs)))]
    loads = [(0.0, 0, job) for job in range(len(shares))]
    for key in sorted(costs, key=lambda key: (-costs[key], key)):
        load, count, job = loads[0]
        shares[job].append(key)
        heapq.heapreplace(loads, (load + costs[key], count + 1, job))
    return [sorted(share) for share in shares]


def split_data(data: DataDirectory, jobs: int) -> list[DataDirectory]:
    """A recording stays in one job, so that it is decoded once."""
    last_ends: dict[str, float] = {}
    for one in data.utterances.values():
        last_ends[one.recording] = max(last_ends.get(one.recording, 0), one.end or 0)
    seconds = {key: end or _seconds(data.recordings[key]) for key, end in last_ends.items()}
    typical = sum(seconds.values()) / max(sum(map(bool, seconds.values())), 1)
    shares = balance({key: length or typical for key, length in seconds.items()}, jobs)
    parts = [DataDirectory({key: data.recordings[key] for key in share}, {}) for share in shares]
    part_of = {key: part for part in parts for key in part.recordings}
    for key, utterance in data.utterances.items():
        part_of[utterance.recording].utterances[key] = utterance
    return parts


def durations(data: DataDirectory) -> dict[str, float]:
    """Each utterance's, or 0 if only running a command would tell."""
    return {
        key: (one.end or _seconds(data.recordings[one.recording])) - one.start
        for key, one in data.utterances.items()
    }


def spread_subset(frames: Mapping[str, float], wanted: float) -> dict[str, float]:
    """About `wanted` frames, taken evenly from all through the sorted keys."""
    share = wanted / sum(frames.values())
    chosen, owed = {}, 0.0
    for key in sorted(frames):
        owed += share * frames[key]
        if owed > 0:
            chosen[key] = frames[key]
            owed -= frames[key]
    return chosen


def _seconds(source: str) -> float:
    """An estimate, or 0 for a command."""
    if not is_file_name(source):
        return 0
    size = Path(source).stat().st_size
    try:
        return min(soundfile.info(source).duration, size / 100)  # headers can overstate
    except soundfile.LibsndfileError, TypeError:
        return size / _TYPICAL_BYTES_PER_SECOND
