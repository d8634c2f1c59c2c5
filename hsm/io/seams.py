"""Where the parts of an audio file begin: files get joined end to end, and headers go wrong."""

import mmap
import re
import struct
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# How a file of each kind begins, and what begins one that was appended to it.
_OPENINGS = (
    (rb"OggS", rb"OggS\x00\x02"),
    (rb"fLaC", rb"fLaC[\x00\x80]\x00\x00\x22"),
    (rb"ID3|\xff[\xe0-\xff]", rb"ID3[\x02-\x04]\x00[\x00\x10\x40\x80][\x00-\x03][\x00-\x7f]{3}"),
)
_OGG_HEADER = 27


class Part(NamedTuple):
    start: int  # in bytes
    end: int
    overruns: bool = False  # a WAV whose samples go on past the size that it states


def parts_of(path: Path) -> list[Part]:
    """An empty file has none."""
    with path.open("rb") as file:
        if not file.read(1):
            return []
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if _is_wav(data, 0):
                return _wav_parts(data)
            starts = [0]
            for opening, seam in _OPENINGS:
                if re.match(opening, data[:4]):
                    starts += [found.start() for found in re.compile(seam).finditer(data, 1)]
            if data[:4] == b"OggS":  # each track of one film has an opening page
                starts[1:] = [at for last, at in pairwise(starts) if at != _page_end(data, last)]
            return [Part(*span) for span in pairwise([*starts, len(data)])]


def _page_end(data: mmap.mmap, start: int) -> int:
    table = start + _OGG_HEADER
    lengths = data[table : table + data[table - 1]]
    return table + len(lengths) + sum(lengths)


def _is_wav(data: mmap.mmap, start: int) -> bool:
    return data[start : start + 4] == b"RIFF" and data[start + 8 : start + 12] == b"WAVE"


def _wav_parts(data: mmap.mmap) -> list[Part]:
    """A recorder that loses power understates the samples' size, as does any WAV over 4 GiB."""
    starts, position = [0], 12
    while position + 8 <= len(data):
        if _is_wav(data, position):
            starts.append(position)
            position += 12
            continue
        name, size = struct.unpack_from("<4sI", data, position)
        end = position + 8 + size
        # Some writers omit the byte that pads a chunk to an even size.
        position = next((at for at in (end + size % 2, end) if _ends_samples(data, at)), -1)
        if position < 0 and name == b"data":
            *whole, last = pairwise([*starts, len(data)])
            return [*(Part(*span) for span in whole), Part(*last, overruns=True)]
        position = position if position >= 0 else end + size % 2
    return [Part(*span) for span in pairwise([*starts, len(data)])]


def _ends_samples(data: mmap.mmap, at: int) -> bool:
    """Whether a tag, a chunk or the end of the file comes here."""
    following = data[at : at + 8]
    if len(following) < 8 or following.startswith((b"ID3", b"TAG")) or _is_wav(data, at):
        return True
    name, size = struct.unpack("<4sI", following)
    return all(32 <= byte < 127 for byte in name) and at + size <= len(data)
