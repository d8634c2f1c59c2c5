"""Kaldi's extended file names: a path, `-`, `command |` or `| command`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast
lazy import subprocess
lazy import tempfile

from hsm.errors import HsmError
from hsm.io.atomic import atomic_write

_KILLED_BY_OUR_CLOSING = (-signal.SIGPIPE, 128 + signal.SIGPIPE)

NO_AUDIO = "false |"  # in the wav.scp of a data directory that has only features


def is_file_name(name: str) -> bool:
    name = name.strip()
    return name != "-" and not name.endswith("|") and not name.startswith("|")


@contextmanager
def open_input(name: str) -> Iterator[BufferedReader]:
    if name == "-":
        yield cast(BufferedReader, sys.stdin.buffer)
    elif name.rstrip().endswith("|"):
        with _pipe(name.rstrip()[:-1], reading=True) as stream:
            yield cast(BufferedReader, stream)
    else:
        with Path(name).open("rb") as stream:
            yield stream


@contextmanager
def open_output(name: str) -> Iterator[BinaryIO]:
    if name == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif name.lstrip().startswith("|"):
        with _pipe(name.lstrip()[1:], reading=False) as stream:
            yield stream
    else:
        with atomic_write(Path(name)) as stream:
            yield stream


@contextmanager
def _pipe(command: str, *, reading: bool) -> Iterator[BinaryIO]:
    """Run a shell command. Its failure outranks whatever error its short output caused."""
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=None if reading else subprocess.PIPE,
            stdout=subprocess.PIPE if reading else None,
            stderr=messages,
        )
        stream = cast(BinaryIO, process.stdout if reading else process.stdin)
        try:
            yield stream
        finally:
            abandoned = reading and bool(stream.read(1))
            with suppress(BrokenPipeError):
                stream.close()
            status = process.wait()
            if status and not abandoned and status not in _KILLED_BY_OUR_CLOSING:
                messages.seek(0)
                lines = messages.read().decode(errors="replace").strip().splitlines()
                said = f": {lines[-1]}" if lines else ""
                raise HsmError(f"`{command.strip()}` exited with status {status}{said}")
