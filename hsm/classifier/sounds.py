"""Sounds that are not speech, drawn at random: synthetic ones, and pieces of recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from hsm.features.conditions import at_level, coloured_noise, in_room
from hsm.features.framing import SAMPLE_RATE
from hsm.io.audio import read_audio
from hsm.recordings.folder import find_recordings

_RECORDED_SHARE = 0.6


def read_noises(folder: Path) -> list[np.ndarray]:
    """Without the digital silence with which clips are padded."""
    paths = (folder.absolute() / path for _, path in find_recordings(folder).values())
    recordings = (np.trim_zeros(read_audio(str(path), SAMPLE_RATE)) for path in paths)
    return [one for one in recordings if len(one)]


def other_sound(length: int, recordings: Sequence[np.ndarray], random: Generator) -> np.ndarray:
    """With a deviation of 1."""
    if recordings and random.random() < _RECORDED_SHARE:
        recording = recordings[int(random.integers(len(recordings)))]
        sound = recording.take(random.integers(len(recording)) + np.arange(length), mode="wrap")
    else:
        kinds = _hiss, _wind, _engine, _knocks, _music, _music
        sound = kinds[random.integers(len(kinds))](length, random)
        if random.random() < 0.3:
            sound = in_room(sound, random.uniform(0.2, 1), random.uniform(-5, 10), random)
    return at_level(sound, 1.0)


def _hiss(length: int, random: Generator) -> np.ndarray:
    return coloured_noise(length, random.uniform(-0.5, 2.5), random)


def _wind(length: int, random: Generator) -> np.ndarray:
    gusts = np.exp(random.uniform(0.3, 1.2) * _drift(length, _between(0.3, 8, random), random))
    return coloured_noise(length, random.uniform(0.5, 3.5), random) * gusts


def _engine(length: int, random: Generator) -> np.ndarray:
    pitch = _between(25, 250, random) * np.exp(random.uniform(0, 0.3) * _drift(length, 1, random))
    swell = np.exp(random.uniform(0, 1) * _drift(length, 0.7, random))
    drone = at_level(_tone(pitch, random.random(24) / np.arange(1, 25)), random.uniform(0, 3))
    return (drone + coloured_noise(length, random.uniform(1, 2.5), random)) * swell


def _knocks(length: int, random: Generator) -> np.ndarray:
    times = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    modes = sum(np.sin(2 * np.pi * _between(70, 3500, random) * times) for _ in range(3))
    knock = random.random() * modes + random.random() * _hiss(len(times), random)
    knock *= np.exp(-times / _between(0.003, 0.06, random))
    sound, gap = np.zeros(length + len(knock)), _between(0.1, 1, random) * SAMPLE_RATE
    for start in np.arange(0, length, gap):
        first = int(min(start + gap * random.uniform(0, 0.5), length))
        sound[first : first + len(knock)] += random.uniform(0.3, 1) * knock
    return sound[:length]


def _music(length: int, random: Generator) -> np.ndarray:
    """One to three voices, each with its own timbre, beat and vibrato."""
    times, sound = np.arange(length) / SAMPLE_RATE, np.zeros(length)
    for _ in range(random.integers(1, 4)):
        note, since = np.divmod(times, _between(0.1, 1.5, random))
        semitones = random.integers(-9, 10, int(note[-1]) + 1)[note.astype(int)]
        vibrato = random.choice([0, 0.3]) * np.sin(2 * np.pi * random.uniform(4, 7) * times)
        pitch = _between(90, 900, random) * 2 ** ((semitones + vibrato) / 12)
        partials = np.arange(1, random.integers(2, 14)) ** -random.uniform(0.3, 2)
        loudness = np.minimum(since / _between(0.002, 0.06, random), 1)
        sound += _tone(pitch, partials) * loudness * np.exp(-since * random.uniform(0, 8))
    return sound


def _tone(pitch: np.ndarray, partials: np.ndarray) -> np.ndarray:
    phase = (2 * np.pi * (np.cumsum(pitch) / SAMPLE_RATE % 1)).astype(np.float32)
    audible = partials[: int(SAMPLE_RATE / 2 / pitch.max())].tolist()
    waves = (gain * np.sin(number * phase) for number, gain in enumerate(audible, 1))
    return sum(waves, np.zeros_like(phase))


def _drift(length: int, hertz: float, random: Generator) -> np.ndarray:
    places = np.arange(length) * hertz / SAMPLE_RATE
    knots = random.standard_normal(int(places[-1]) + 2)
    return np.interp(places, np.arange(len(knots)), knots)


def _between(low: float, high: float, random: Generator) -> float:
    """Evenly on a logarithmic scale."""
    return low * (high / low) ** random.random()
