"""Any stretch of a project's recordings: its sound, its loudness and its tiers.

Time that was not analysed is silent and blank, as it may be an excluded speaker's.
"""

import tempfile
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from hsm.annotations.files import distinct_tiers, read_document
from hsm.annotations.tier import Tier
from hsm.errors import HsmError
from hsm.features.framing import SAMPLE_RATE
from hsm.io.archive import read_archive
from hsm.io.audio import Audio, read_stretch
from hsm.io.ctm import FRAMES_PER_SECOND
from hsm.io.tables import read_table, write_table
from hsm.project.project import Project
from hsm.recordings.spans import Span, outside, union
from hsm.recordings.turns import TurnFinder
from hsm.report.inventory import Json

_LONGEST = 61  # seconds at once
_OUTLINE_POINTS = 1500
_OPEN_RECORDINGS = 16


class Timelines:
    def __init__(self, project: Project) -> None:
        self._project, self._target = project, project.target
        cepstra, shift = self._target.folder / "mfcc.scp", project.model.front_end.frame_shift
        self._frames = read_table(cepstra) if cepstra.exists() else {}  # given features have none
        lengths = read_table(self._target.folder / "utt2num_frames")
        self._spans = {
            key: (one.start, one.end or one.start + int(lengths[key].rest) * shift)
            for key, one in self._target.data.utterances.items()
            if key in lengths
        }
        excluded = project.run.setting("exclude_speakers").split(",")
        self._finder = TurnFinder(excluded=[name.strip() for name in excluded if name.strip()])
        self._decoded = lru_cache(_OPEN_RECORDINGS)(self._start_decoding)
        self._own_tiers = lru_cache(_OPEN_RECORDINGS)(self._read_tiers)
        self._found_tiers = lru_cache(_OPEN_RECORDINGS)(lambda key, _model: project.tiers(key))

    def listing(self) -> list[Json]:
        utterances = self._target.data.utterances
        return [
            {
                "recording": key,
                "duration": max(self._target.recordings[key].duration, heard[-1][1]),
                "first": heard[0][0],
                "speakers": sorted({utterances[one].speaker for one in own})[:8],
            }
            for key, own in sorted(self._target.utterances_of.items())
            if (heard := union(self._spans[one] for one in own if one in self._spans))
        ]

    def outline(self, recording: str, duration: float) -> list[float]:
        """Its loudness, from the stored frames, which is quicker than decoding it."""
        keys = [key for key in self._target.utterances_of[recording] if key in self._frames]
        levels = np.zeros(_OUTLINE_POINTS)
        with tempfile.TemporaryDirectory() as scratch:
            write_table(Path(scratch, "scp"), {key: self._frames[key].rest for key in keys})
            for key, frames, _ in read_archive(f"scp:{scratch}/scp"):
                times = self._spans[key][0] + np.arange(len(frames)) / FRAMES_PER_SECOND
                points = (
                    (times / max(duration, 0.01) * len(levels)).astype(int).clip(0, len(levels) - 1)
                )
                np.maximum.at(levels, points, np.exp(frames[:, 0] / 20))
        return (levels / (levels.max() or 1)).round(3).tolist()

    def tiers(self, recording: str, start: float, end: float) -> list[Json]:
        found = self._found_tiers(recording, self._project.model)
        return [
            {
                "name": tier.name,
                "segments": [
                    one[:3] for one in tier.segments if one.end >= start and one.start <= end
                ],
            }
            for tier in (*found, *self._own_tiers(recording))
        ]

    def sound(self, recording: str, start: float, end: float) -> bytes:
        """16-bit samples at 16 kHz."""
        if not 0 <= start < end <= start + _LONGEST:
            raise HsmError(f"ask for at most {_LONGEST} s")
        first, last = round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)
        source = self._target.data.recordings[recording]
        samples = read_stretch(source, SAMPLE_RATE, first, last, self._project.channel)
        if samples is None:
            samples = self._decoded(recording).read(first, last)
        samples = np.pad(samples[: last - first], (0, max(last - first - len(samples), 0)))
        for hole in outside((start, end), self._heard(recording)):
            low, high = (round(time * SAMPLE_RATE) - first for time in hole)
            samples[low:high] = 0
        return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()

    def _heard(self, recording: str) -> list[Span]:
        own = (
            self._spans[key] for key in self._target.utterances_of[recording] if key in self._spans
        )
        return union([*own, *self._target.recordings[recording].pauses])

    def _read_tiers(self, recording: str) -> list[Tier]:
        ties, heard = self._target.recordings[recording].annotations, self._heard(recording)
        tiers = [*read_document(Path(tie.path)).shifted(tie.offset) for tie in ties]
        return [
            tier._replace(
                segments=[
                    one
                    for one in tier.segments
                    if one.label.strip()
                    and list(outside(span := (one.start, one.end + 1e-3 * tier.points), heard))
                    != [span]
                ]
            )
            for tier in distinct_tiers(tiers)
            if not self._finder.is_excluded_tier(tier)
        ]

    def _start_decoding(self, recording: str) -> _Decoding:
        return _Decoding(
            Audio(self._target.data.recordings[recording], SAMPLE_RATE, self._project.channel)
        )


class _Decoding:
    """A compressed recording, decoded into a nameless file as far as it has been asked for."""

    def __init__(self, audio: Audio) -> None:
        self._blocks, self._lock, self._length = iter(audio), threading.Lock(), 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def read(self, first: int, last: int) -> np.ndarray:
        with self._lock:
            self._file.seek(2 * self._length)
            while self._length < last and (block := next(self._blocks, None)) is not None:
                self._file.write(block.astype(np.float16).tobytes())
                self._length += len(block)
            self._file.seek(2 * first)
            return np.frombuffer(self._file.read(2 * (last - first)), np.float16).astype(np.float32)
