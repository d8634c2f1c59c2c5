import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from hsm.cli.base import command, tool_named


@command(example=r"printf '%s\0' 3 log describe-model exp/final.mdl | hsm-serve")
def serve() -> None:
    """Run tools one after another in this process, so that torch is imported only once.

    A request on standard input is a count, and so many words: a log file, a tool's name and its
    arguments, each ending in a NUL. The reply is the tool's exit status, on a line.
    """
    replies, words = os.dup(1), _words()
    for count in words:
        log_file, name, *arguments = (next(words, "") for _ in range(int(count)))
        with Path(log_file).open("w") as log:
            for descriptor in (1, 2):
                os.dup2(log.fileno(), descriptor)
        logging.root.handlers.clear()  # they name the last tool
        try:
            tool_named(name)(arguments)
        except SystemExit as stop:
            if stop.code not in (None, 0, 1, 2):  # a signal
                raise
            sys.stdout.flush()
            os.write(replies, b"%d\n" % (stop.code or 0))


def _words() -> Iterator[str]:
    pending = b""
    while more := os.read(0, 1 << 16):
        *whole, pending = (pending + more).split(b"\0")
        yield from map(os.fsdecode, whole)
