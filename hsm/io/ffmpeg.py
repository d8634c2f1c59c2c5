"""Compressed sound and video, read to the end of the stream and placed by its timestamps."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np

from hsm.errors import Unusable
from hsm.io.seams import Part
from hsm.io.sound import BLOCK_SAMPLES, Gap, Sound

_TOLERANCE = 0.02  # seconds by which a frame may miss its timestamp
_WITNESSES = 8  # frames that must agree on a slip, since single timestamps wobble
_LONGEST_GAP = 3600.0  # seconds; a jump past this or the next is a new clock
_LONGEST_OVERLAP = 0.5
_WITHOUT_TIMESTAMPS = ("mp3", "aac")  # FFmpeg counts their frames, and so closes up a loss


class Reader:
    """One sound track of one part of a file.

    Channels count on through the tracks, and `channel`, from 1, chooses the track that has it.
    """

    def __init__(self, path: Path, part: Part, channel: int | None) -> None:
        # A file may be a playlist in disguise: never follow one to the network.
        options = {"protocol_whitelist": "file,subfile", "ignore_length": str(int(part.overruns))}
        name = f"subfile,,start,{part.start},end,{part.end},,:file:{path}"
        self._container = av.open(name, options=options)
        tracks = [one for one in self._container.streams.audio if one.codec_context]
        if not tracks:
            raise Unusable(f"{path}: has no audio track")
        self.track_channels = [one.codec_context.channels for one in tracks]
        self.channel, self._track = channel, tracks[0]
        if channel:
            if channel > sum(self.track_channels):
                count = sum(self.track_channels)
                raise Unusable(f"{path}: has {count} channel(s), so no channel {channel}")
            owners = [(one, at) for one in tracks for at in range(one.codec_context.channels)]
            self._track, index = owners[channel - 1]
            self.channel = index + 1
        # A cover picture is no reason to drop sound.
        still = av.stream.Disposition.attached_pic
        self._has_picture = any(
            not one.disposition & still for one in self._container.streams.video
        )
        self.damaged = False

    def __iter__(self) -> Iterator[Sound | Gap]:
        with self._container:
            batch: list[av.AudioFrame] = []
            size, shape = 0, None
            for item in self._placed():
                kind = None if isinstance(item, Gap) else _shape(item)
                if batch and (kind != shape or size >= BLOCK_SAMPLES):
                    yield _sound(batch)
                    batch, size = [], 0
                if isinstance(item, Gap):
                    yield item
                else:
                    batch.append(item)
                    size, shape = size + item.samples, kind
            if batch:
                yield _sound(batch)

    def _placed(self) -> Iterator[av.AudioFrame | Gap]:
        """The frames, with gaps where the timestamps leave them."""
        frames = self._frames()
        ahead = deque(islice(frames, _WITNESSES))
        if not ahead:
            return
        followed = ahead[0][1]
        if self._container.start_time is not None:
            lead_in = followed - self._container.start_time / av.time_base
            yield Gap(min(max(lead_in, 0), _LONGEST_GAP), lost=False)
        while ahead:
            frame, lateness = ahead[0]
            slip, length = lateness - followed, frame.samples / frame.sample_rate
            slipped = abs(slip) > _TOLERANCE and all(
                (late - followed) / slip > 0.5 for _, late in ahead
            )
            if not slipped:
                yield frame
            elif not (self._has_picture and 0 < -slip < _LONGEST_OVERLAP):
                if 0 < slip < _LONGEST_GAP:
                    yield Gap(slip)
                followed = lateness
                yield frame
            elif -slip > length / 2:  # the sound is falling behind the picture: drop a frame
                followed -= length
            else:
                yield frame
            ahead.popleft()
            ahead.extend(islice(frames, 1))

    def _frames(self) -> Iterator[tuple[av.AudioFrame, float]]:
        """Each with how much later its timestamp is than the sound before it lasts."""
        decoded = lateness = unread = 0.0
        good_bytes = 0
        counted = self._container.format.name in _WITHOUT_TIMESTAMPS
        for packet in self._packets():
            try:
                frames = self._track.decode(packet)
                good_bytes += packet.size if packet else 0
            except av.FFmpegError:
                if packet and counted and good_bytes:
                    unread += packet.size * decoded / good_bytes
                continue
            for frame in frames:
                if counted:
                    lateness = (lateness + unread) if decoded else frame.time or 0.0
                    unread = 0.0
                elif (time := frame.time) is not None:
                    lateness = time - decoded
                yield frame, lateness
                decoded += frame.samples / frame.sample_rate

    def _packets(self) -> Iterator[av.Packet | None]:
        try:
            yield from self._container.demux(self._track)
        except av.FFmpegError:
            self.damaged = True
            yield None  # flushes the decoder


def _shape(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _sound(frames: list[av.AudioFrame]) -> Sound:
    """Of frames that have one shape."""
    joined = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        joined.write(frame)
    whole = joined.read()
    assert whole
    values = whole.to_ndarray()
    samples = values.T if whole.format.is_planar else values.reshape(whole.samples, -1)
    if samples.dtype.kind == "f":
        return Sound(samples.astype(np.float32, copy=False), whole.sample_rate)
    scaled = samples.astype(np.float32) * np.float32(2.0 ** (1 - whole.format.bits))
    return Sound(scaled - 1 if samples.dtype.kind == "u" else scaled, whole.sample_rate)
