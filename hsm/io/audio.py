"""Any recording as a stream of mono blocks at one sample rate."""

import io
import os
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from hsm.errors import Unusable
from hsm.io.streams import is_file_name, open_input

_BLOCK_SAMPLES = 1 << 18
_LOWEST_RATE, _HIGHEST_RATE = 4_000, 768_000
_LONGEST_LEAD_IN = 3600  # seconds

Blocks = Iterator[tuple[np.ndarray, int]]  # (samples, channels) in [-1, 1], and the rate


def stream_audio(source: str, rate: int, channel: int | None = None) -> Iterator[np.ndarray]:
    """Decode a path or `command |`. Channels are averaged unless one, counted from 1, is named."""
    resampler = None
    empty = True
    with _as_file(source) as path:
        for block, native_rate in _decode(path):
            if not _LOWEST_RATE <= native_rate <= _HIGHEST_RATE:
                raise Unusable(f"{source}: a sample rate of {native_rate} Hz is not speech audio")
            mono = _to_mono(block, channel, source)
            empty = False
            if native_rate != rate:
                resampler = resampler or soxr.ResampleStream(native_rate, rate, 1)
                mono = resampler.resample_chunk(mono)
            yield mono
    if empty:
        raise Unusable(f"{source}: holds no samples")
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_audio(source: str, rate: int, channel: int | None = None) -> np.ndarray:
    return np.concatenate(list(stream_audio(source, rate, channel)))


def _to_mono(block: np.ndarray, channel: int | None, source: str) -> np.ndarray:
    channels = block.shape[1]
    if channel is not None and channel > channels:
        raise Unusable(f"{source}: has {channels} channel(s), so no channel {channel}")
    if channel is not None or channels == 1:
        mono = np.ascontiguousarray(block[:, (channel or 1) - 1])
    else:
        mono = block @ np.full(channels, 1 / channels, np.float32)
    if not np.isfinite(mono).all():
        raise Unusable(f"{source}: holds samples that are not numbers")
    return mono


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


def _decode(path: Path) -> Blocks:
    with path.open("rb") as file:
        size_field = _understated_wav_size(file)
        file.seek(0)
        try:
            sound = soundfile.SoundFile(
                os.fsencode(path) if size_field is None else _OpenEndedWav(file, size_field)
            )
        except (soundfile.LibsndfileError, TypeError):  # TypeError: a headerless .raw
            yield from _decode_with_ffmpeg(path)
            return
        with sound:
            try:
                yield from _blocks_of(sound)
            except soundfile.LibsndfileError as error:
                raise Unusable(f"{path}: corrupt audio ({error.error_string})") from None


def _blocks_of(sound: soundfile.SoundFile) -> Blocks:
    # numpy scales 16-bit samples several times as fast as libsndfile does.
    kind, scale = ("int16", 2**-15) if sound.subtype == "PCM_16" else ("float32", 1)
    frames = _BLOCK_SAMPLES
    while frames == _BLOCK_SAMPLES:
        block = np.empty((_BLOCK_SAMPLES, sound.channels), kind)
        if frames := sound.buffer_read_into(block, kind):
            yield block[:frames] * np.float32(scale), sound.samplerate


def _decode_with_ffmpeg(path: Path) -> Blocks:
    """M4A, video and whatever else libsndfile lacks."""
    import av

    try:
        # A file may be a playlist in disguise: never follow one to the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.audio:
                raise Unusable(f"{path}: has no audio track")
            track = container.streams.audio[0]
            to_float = av.AudioResampler("fltp", rate=track.rate, frame_size=_BLOCK_SAMPLES)
            for index, frame in enumerate(container.decode(track)):
                if index == 0 and frame.time and container.start_time is not None:
                    yield from _lead_in(frame.time - container.start_time / av.time_base, frame)
                for converted in to_float.resample(frame):
                    yield converted.to_ndarray().T, converted.sample_rate
            for converted in to_float.resample(None):
                yield converted.to_ndarray().T, converted.sample_rate
    except (av.FFmpegError, ValueError):
        cause = "is not audio, or is corrupt" if path.stat().st_size else "is empty"
        raise Unusable(f"{path}: {cause}") from None


def _lead_in(seconds: float, frame: Any) -> Blocks:
    """Silence until a film's sound starts, so that times are those that a player shows."""
    samples = round(min(seconds, _LONGEST_LEAD_IN) * frame.rate)
    for start in range(0, samples, _BLOCK_SAMPLES):
        shape = min(samples - start, _BLOCK_SAMPLES), len(frame.layout.channels)
        yield np.zeros(shape, np.float32), frame.rate


def _understated_wav_size(file: io.BufferedReader) -> int | None:
    """Where a WAV file states its data size, if samples go on past that size.

    A recorder that loses power leaves such a header. libsndfile mends only overstated sizes.
    """
    header = file.read(12)
    if header[:4] != b"RIFF" or header[8:] != b"WAVE":
        return None
    file_size = os.fstat(file.fileno()).st_size
    while len(chunk := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        start = file.tell()
        if name != b"data":
            file.seek(start + size + size % 2)
            continue
        for end in (start + size + size % 2, start + size):  # some writers omit the pad byte
            file.seek(end)
            following = file.read(8)
            if len(following) < 8 or following.startswith((b"ID3", b"TAG")):
                return None
            name, next_size = struct.unpack("<4sI", following)
            if all(32 <= byte < 127 for byte in name) and end + next_size <= file_size:
                return None
        return start - 4
    return None


class _OpenEndedWav(io.RawIOBase):
    """A WAV file that reads as if its data size were unknown."""

    def __init__(self, file: io.BufferedReader, size_field: int) -> None:
        self._file = file
        self._size_field = size_field

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        start = self._file.tell()
        count = self._file.readinto(buffer)
        for position in range(self._size_field, self._size_field + 4):
            if start <= position < start + count:
                memoryview(buffer)[position - start] = 0xFF
        return count
