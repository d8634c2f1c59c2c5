"""The measurements of segments."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsm.data.directory import DataDirectory
from hsm.data.split import split_data
from hsm.features.extract import Gathered, extract
from hsm.features.framing import SAMPLE_RATE
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.phonetics.formants import FORMANTS, formants_at
from hsm.phonetics.pitch import pitch_track

PERCENTS = (10, 25, 50, 75, 90)  # of a segment, at which its pitch is measured
FORMANT_PERCENTS = PERCENTS[1:-1]
_HEARING = 2e-5  # Praat's 0 dB, with full scale taken for 1 Pa
_SHARES_OF_A_THREAD = 8


class Measures(NamedTuple):
    """Of an utterance's segments. What cannot be measured is NaN."""

    intensity: np.ndarray  # (K,) in dB
    pitch: np.ndarray  # (K, PERCENTS) in Hz
    formants: np.ndarray  # (K, FORMANT_PERCENTS, FORMANTS) in Hz, where it is voiced


def measure(samples: np.ndarray, segments: Sequence[Segment], ceiling: int) -> Measures:
    spans = np.array([one[:2] for one in segments]).reshape(-1, 2)
    edges = (spans * SAMPLE_RATE).round().astype(int).clip(0, len(samples))
    energy = np.r_[0, np.cumsum(np.square(samples), dtype=np.float64)][edges]
    power = np.diff(energy)[:, 0] / np.maximum(np.diff(edges)[:, 0], 1)
    intensity = 10 * np.log10(np.where(power > 0, power, np.nan) / _HEARING**2)

    times = spans[:, :1] + np.diff(spans) * np.array(PERCENTS) / 100
    track, places = pitch_track(samples), times * FRAMES_PER_SECOND - 0.5
    nearest = track.take((places + 0.5).astype(int), mode="clip")
    between = np.interp(places, np.arange(len(track)), track)
    pitch = np.where(np.isnan(between), nearest, between)
    pitch[[one.label == SILENCE for one in segments]] = np.nan

    voiced = ~np.isnan(pitch[:, 1:-1])
    formants = np.full((*voiced.shape, FORMANTS), np.nan)
    formants[voiced] = formants_at(samples, times[:, 1:-1][voiced], ceiling)
    return Measures(intensity, pitch, formants)


def measure_all(
    data: DataDirectory,
    decoded: Mapping[str, Sequence[Segment]],
    *,
    channel: int | None,
    ceiling: int,
    threads: int = 1,
) -> Iterator[tuple[str, Measures]]:
    """Of the utterances in `decoded` whose sound can still be read, in no order."""

    def of_share(share: DataDirectory) -> list[tuple[str, Measures]]:
        heard = extract(share, lambda: Gathered(np.asarray), channel)
        return [
            (key, measure(samples, decoded[key], ceiling))
            for key, samples in heard
            if isinstance(samples, np.ndarray)
        ]

    wanted = replace(data, utterances={key: data.utterances[key] for key in decoded})
    with ThreadPoolExecutor(threads) as pool:
        for results in pool.map(of_share, split_data(wanted, _SHARES_OF_A_THREAD * threads)):
            yield from results
