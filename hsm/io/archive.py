"""Kaldi archives, by rspecifier and wspecifier. The only module that imports kaldiio.

kaldiio codes single records. Specifiers, pipes and record types are handled here, because it
would drop a command's exit status, return a truncated record short and unpickle a PKL record.
"""

import logging
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

import numpy as np
from kaldiio import matio

from hsm.errors import HsmError
from hsm.io.atomic import atomic_write
from hsm.io.sidecar import Settings, format_sidecar, sidecar_path
from hsm.io.streams import is_file_name, open_input, open_output
from hsm.io.tables import nfc, read_scp

MAX_RECORD_BYTES = 1 << 31
_MAX_KEY_BYTES = 4096
_MAX_LINE_BYTES = 1 << 20
_READ_FLAGS = {"s", "ns", "cs", "ncs", "o", "no", "p", "np", "t", "b", "f", "nf", "bg"}
_WRITE_FLAGS = {"t", "b", "f", "nf", "p"}
_SCP_ENTRY = re.compile(r"(?P<name>.*?)(?::(?P<offset>\d{1,18}))?(?:\[(?P<range>[-\d:, ]*)\])?")
_RANGE_TOLERANCE = 3  # Kaldi lets a range of rows end this near past the matrix

log = logging.getLogger("hsm")

Record = tuple[str, np.ndarray, str]  # key, matrix, the name of its archive


def read_archive(rspecifier: str) -> Iterator[Record]:
    kinds, flags, name = _parse(rspecifier, _READ_FLAGS)
    if len(kinds) != 1:
        raise HsmError(f"{rspecifier}: read from ark: or scp:, not both")
    return (_read_ark if kinds == ["ark"] else _read_scp)(name, "p" in flags)


@contextmanager
def write_archive(
    wspecifier: str, settings: Settings | None = None
) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Yield `write(key, array)`. `settings` are stored beside an archive that is a file."""
    kinds, flags, ark_name = _parse(wspecifier, _WRITE_FLAGS)
    if kinds not in (["ark"], ["ark", "scp"]):
        raise HsmError(f"{wspecifier}: write to ark:FILE or ark,scp:FILE,FILE")
    with ExitStack() as outputs:
        scp = sidecar = None
        if "scp" in kinds:
            # Kaldi splits at the first comma; this also allows commas in folder names.
            names = re.fullmatch(r"(.*?\.ark|[^,]+),(.+)", ark_name)
            if not names or not is_file_name(names[1]):
                raise HsmError(f"{wspecifier}: ark,scp: needs an archive file, a comma and an scp")
            ark_name = names[1]
            scp = outputs.enter_context(open_output(names[2]))
        beside = sidecar_path(ark_name)
        on_disk = is_file_name(ark_name) and (
            Path(ark_name).is_file() or not Path(ark_name).exists()
        )
        if on_disk and settings is not None:
            sidecar = outputs.enter_context(atomic_write(beside))
        with open_output(ark_name) as ark:
            size = checksum = 0

            def write(key: str, array: np.ndarray) -> None:
                nonlocal size, checksum
                if sidecar:
                    checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
                size += ark.write(f"{key} ".encode())
                if scp:
                    scp.write(f"{key} {ark_name}:{size}\n".encode())
                size += (matio.write_array_ascii if "t" in flags else matio.write_array)(ark, array)

            yield write
            # A full disk must show before the archive replaces one that an old scp points into.
            if sidecar:
                sidecar.write(format_sidecar(size, checksum, settings or {}))
                sidecar.flush()
            if scp:
                scp.flush()
        if on_disk and not sidecar:
            beside.unlink(missing_ok=True)


def _parse(specifier: str, allowed: set[str]) -> tuple[list[str], set[str], str]:
    options, _, name = specifier.partition(":")
    words = [word.strip() for word in options.split(",")]
    kinds = [word for word in words if word in ("ark", "scp")]
    if not kinds or not name:
        raise HsmError(f'"{specifier}" is not a Kaldi specifier such as ark:FILE or scp:FILE')
    if unknown := set(words) - allowed - set(kinds):
        raise HsmError(f'{specifier}: unknown flag "{min(unknown)}"')
    return kinds, set(words), name


def _read_ark(name: str, permissive: bool) -> Iterator[Record]:
    with open_input(name) as stream:
        try:
            while key := _read_key(stream, name):
                yield key, _read_matrix(stream, f"{name}: {key}"), name
        except HsmError as error:
            if not permissive:
                raise
            log.warning("%s; reading no further", error)


def _read_scp(scp: str, permissive: bool) -> Iterator[Record]:
    with ExitStack() as opened:
        open_name = None
        for row in read_scp(scp):
            entry = _SCP_ENTRY.fullmatch(row.rest)
            if not entry or not entry["name"]:
                raise HsmError(f"{row.place}: expected `key archive:offset`")
            name, place = entry["name"], f"{entry['name']}: {row.key}"
            try:
                if entry["offset"] is None:
                    with open_input(name) as single:
                        matrix = _read_matrix(single, place)
                else:
                    if name != open_name:
                        opened.close()
                        open_name = None
                        stream = opened.enter_context(Path(name).open("rb"))
                        open_name = name
                    stream.seek(int(entry["offset"]))
                    matrix = _read_matrix(stream, place)
                if entry["range"] is not None:
                    matrix = _select(matrix, entry["range"], row.place)
            except (HsmError, OSError) as error:
                cause = f"{place}: {error.strerror}" if isinstance(error, OSError) else str(error)
                if not permissive:
                    raise HsmError(cause) from None
                log.warning("%s; left out", cause)
                continue
            yield row.key, matrix, name


def _select(matrix: np.ndarray, ranges: str, place: str) -> np.ndarray:
    """Apply `first:last` or `first:last,first:last`, both ends included."""
    error = HsmError(f"{place}: the range [{ranges}] does not fit a matrix of {matrix.shape}")
    parts = ranges.replace(" ", "").split(",")
    if len(parts) > matrix.ndim:
        raise error
    slices = []
    for part, size, tolerance in zip(parts, matrix.shape, (_RANGE_TOLERANCE, 0), strict=False):
        ends = re.fullmatch(r"(\d+):(\d+)", f"0:{size - 1}" if part == ":" else part)
        if not ends or not int(ends[1]) <= int(ends[2]) < size + tolerance:
            raise error
        slices.append(slice(int(ends[1]), int(ends[2]) + 1))
    return matrix[tuple(slices)]


def _read_key(stream: BufferedReader, name: str) -> str:
    """The next key, or "" at the end of the archive."""
    key = bytearray()
    while byte := stream.read(1):
        if not byte.isspace():
            key += byte
        elif key:
            break
        if len(key) > _MAX_KEY_BYTES:
            break
    text = key.decode(errors="replace")
    if len(key) > _MAX_KEY_BYTES or re.search("[\0-\x1f\ufffd]", text):
        raise HsmError(f"{name}: is not a Kaldi archive, or is corrupt where a key should be")
    return nfc(text)


def _read_matrix(stream: BufferedReader, place: str) -> np.ndarray:
    try:
        if stream.peek(1)[:1] != b"\0":
            return _read_text_matrix(stream, place)
        with np.errstate(all="ignore"):  # a corrupt compression header; the values are checked
            return matio.read_matrix_or_vector(_ExactReader(stream))
    except EOFError:
        raise HsmError(f"{place}: the record is truncated") from None
    except OverflowError:
        raise HsmError(f"{place}: the record is corrupt, or over the limit of 2 GiB") from None
    except ValueError, AssertionError:
        raise HsmError(f"{place}: the record is corrupt, or is not a matrix of floats") from None


def _read_text_matrix(stream: BufferedReader, place: str) -> np.ndarray:
    opening = stream.read(3)
    if opening == b"PKL":
        raise HsmError(f"{place}: is a pickled record, which could run code; write it as a matrix")
    if b"\n" not in opening:
        opening += stream.readline(_MAX_LINE_BYTES)
    if not opening.strip():
        raise EOFError
    if not opening.lstrip().startswith(b"["):
        raise ValueError
    lines = [opening.lstrip()[1:]]
    while b"]" not in lines[-1]:
        lines.append(stream.readline(_MAX_LINE_BYTES))
        if not lines[-1]:
            raise EOFError
    body = b"".join(lines).partition(b"]")[0]
    if not body.strip():
        return np.zeros((0, 0), np.float32)
    return np.loadtxt(body.decode().splitlines(), np.float32, comments=None, ndmin=2)


class _ExactReader:
    """Returns all that is asked for or raises, and allocates no more than the stream holds."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_RECORD_BYTES:
            raise OverflowError
        parts = []
        while size:
            parts.append(self._stream.read(min(size, 1 << 24)))
            if not parts[-1]:
                raise EOFError
            size -= len(parts[-1])
        return b"".join(parts)
