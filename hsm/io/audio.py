"""Any recording as a stream of mono blocks at one sample rate."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
lazy import av

from hsm.errors import Unusable, and_more
from hsm.io.seams import parts_of
from hsm.io.sound import BLOCK_SAMPLES, Downmix, Gap, Sound
from hsm.io.streams import NO_AUDIO, is_file_name, open_input
lazy from hsm.io.ffmpeg import Reader

_LOWEST_RATE, _HIGHEST_RATE = 4_000, 768_000
# Uncompressed samples have no timestamps to follow, and libsndfile reads them fastest.
_UNCOMPRESSED = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"NIST")


class Audio:
    """A path or `command |`, to iterate over once. After that, it knows what was amiss.

    Channels are averaged unless one, counted from 1, is named. Lost time is silence.
    """

    def __init__(self, source: str, rate: int, channel: int | None = None) -> None:
        self._source, self._rate, self._channel = source, rate, channel
        self.lost: list[tuple[float, float]] = []
        self._remarks: dict[str, None] = {}

    @property
    def remark(self) -> str:
        """What a user should know of a recording that could be read; mostly nothing."""
        remarks = list(self._remarks)
        if self.lost:
            seconds = sum(end - start for start, end in self.lost)
            where = f"{self.lost[0][0]:.2f} s{and_more(self.lost)}"
            remarks.append(f"lacks {seconds:.2f} s of sound, at {where}; later times are kept")
        return "; ".join(remarks)

    def __iter__(self) -> Iterator[np.ndarray]:
        if self._source == NO_AUDIO:
            raise Unusable("has features, but no audio")
        resampler, native_rate, seconds, empty = None, self._rate, 0.0, True
        with _as_file(self._source) as path:
            for item in self._mono(path):
                if resampler and (isinstance(item, Gap) or item.rate != native_rate):
                    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
                    resampler = None
                if isinstance(item, Gap):
                    if item.lost:
                        self.lost.append((seconds, seconds + item.seconds))
                    seconds += item.seconds
                    for left in range(round(item.seconds * self._rate), 0, -BLOCK_SAMPLES):
                        yield np.zeros(min(left, BLOCK_SAMPLES), np.float32)
                    continue
                mono, native_rate = item
                seconds, empty = seconds + len(mono) / native_rate, False
                if native_rate != self._rate:
                    resampler = resampler or soxr.ResampleStream(native_rate, self._rate, 1)
                    mono = resampler.resample_chunk(mono)
                yield mono
        if empty:
            raise Unusable(f"{self._source}: holds no samples")
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    def _mono(self, path: Path) -> Iterator[Sound | Gap]:
        downmix = Downmix()
        for item, channel in self._decoded(path):
            if isinstance(item, Gap):
                yield item
                continue
            block, rate = item
            if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
                raise Unusable(f"{self._source}: a sample rate of {rate} Hz is not speech audio")
            if channel and channel > (count := block.shape[1]):
                raise Unusable(f"{self._source}: has {count} channel(s), so no channel {channel}")
            with np.errstate(all="ignore"):
                mono = downmix(block[:, channel - 1 : channel] if channel else block)
            if not np.isfinite(mono).all():
                raise Unusable(f"{self._source}: holds samples that are not numbers")
            yield Sound(mono, rate)

    def _decoded(self, path: Path) -> Iterator[tuple[Sound | Gap, int | None]]:
        """Each with the wanted channel's number within its track."""
        if not (parts := parts_of(path)):
            raise Unusable(f"{self._source}: is empty")
        if len(parts) == 1 and not parts[0].overruns and (sound := _open_uncompressed(path)):
            with sound:
                yield from ((block, self._channel) for block in _blocks_of(sound, self._source))
            return
        opened = False
        for part in parts:
            try:
                reader = Reader(path, part, self._channel)
            except av.FFmpegError:
                if opened and part.end - part.start > 1 << 12:  # more than a tag
                    self._remarks[f"has a part that is not sound, at byte {part.start}"] = None
                continue
            opened = True
            yield from ((item, reader.channel) for item in reader)
            if reader.damaged:
                self._remarks["is damaged, and was read only up to there"] = None
            first, *others = reader.track_channels
            if others and not self._channel:
                remark = f"has {len(others) + 1} sound tracks, and only the first was read"
                self._remarks[f"{remark}; the next starts at --channel {first + 1}"] = None
        if not opened:
            raise Unusable(f"{self._source}: is not audio, or is corrupt")


def read_audio(source: str, rate: int, channel: int | None = None) -> np.ndarray:
    return np.concatenate(list(Audio(source, rate, channel)))


def read_stretch(
    source: str, rate: int, first: int, last: int, channel: int | None
) -> np.ndarray | None:
    """The samples from `first` to `last` at that rate, or None unless the file is a plain one."""
    parts = parts_of(Path(source)) if is_file_name(source) else []
    if len(parts) != 1 or parts[0].overruns or not (sound := _open_uncompressed(Path(source))):
        return None
    with sound:
        start, end = (round(one * sound.samplerate / rate) for one in (first, last))
        sound.seek(min(start, sound.frames))
        block = sound.read(end - start, "float32", always_2d=True)
        if not len(block):
            return np.zeros(0, np.float32)
        mono = Downmix()(block[:, channel - 1 : channel] if channel else block)
        return soxr.resample(mono, sound.samplerate, rate)


@contextmanager
def _as_file(source: str) -> Iterator[Path]:
    """Decoders need to seek, so a command's output is spooled to disk."""
    if is_file_name(source):
        yield Path(source)
        return
    with tempfile.NamedTemporaryFile() as spool:
        with open_input(source) as stream:
            shutil.copyfileobj(stream, spool)
        spool.flush()
        yield Path(spool.name)


def _open_uncompressed(path: Path) -> soundfile.SoundFile | None:
    with path.open("rb") as file:
        if file.read(4) not in _UNCOMPRESSED:
            return None
    try:
        return soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError, TypeError:  # such as AVI, or a compressed SPHERE
        return None


def _blocks_of(sound: soundfile.SoundFile, source: str) -> Iterator[Sound]:
    # numpy scales 16-bit samples several times as fast as libsndfile does.
    kind, scale = ("int16", 2**-15) if sound.subtype == "PCM_16" else ("float32", 1)
    frames = BLOCK_SAMPLES
    while frames == BLOCK_SAMPLES:
        block = np.empty((BLOCK_SAMPLES, sound.channels), kind)
        try:
            frames = sound.buffer_read_into(block, kind)
        except soundfile.LibsndfileError as error:
            raise Unusable(f"{source}: corrupt audio ({error.error_string})") from None
        if frames:
            yield Sound(block[:frames] * np.float32(scale), sound.samplerate)
