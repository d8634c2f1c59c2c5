import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from hsm.cli.base import command, tool_named
from hsm.cli.failure import speaking_as
lazy from hsm.cli.forks import run_forked
lazy from hsm.cli.script import answer_for


@command(example=r"printf '%s\0' 3 log describe-model exp/final.mdl | hsm-serve")
def serve() -> None:
    """Run tools one after another in this process, so that each library is imported only once.

    A request on standard input is a count, and so many words: a log file, a tool's name and its
    arguments, each ending in a NUL. The reply is the tool's exit status, on a line.
    """
    replies, errors, words = os.fdopen(os.dup(1), "wb"), os.dup(2), _words()
    os.dup2(errors, 1)
    for count in words:
        log_file, name, *arguments = (next(words, "") for _ in range(int(count)))
        if log_file:
            with Path(log_file).open("w") as log:
                for descriptor in (1, 2):
                    os.dup2(log.fileno(), descriptor)
            replies.write(b"%d\n" % _status_of(partial(tool_named(name), arguments)))
            sys.stdout.flush()
            for descriptor in (1, 2):
                os.dup2(errors, descriptor)
        else:
            replies.write(_answer(name, arguments))
        replies.flush()


def _answer(name: str, arguments: list[str]) -> bytes:
    """To steps/lib/server.sh, in names and values as from `hsm.cli.script`."""

    def jobs() -> None:
        with speaking_as("hsm-launch"):
            run_forked(*arguments)

    with redirect_stdout(io.TextIOWrapper(caught := io.BytesIO(), write_through=True)) as stream:
        if name == "jobs":
            status = _status_of(jobs)
        else:
            status = _status_of(
                partial(answer_for if name == "ask" else tool_named(name), arguments)
            )
        stream.detach()
    said = caught.getvalue()
    return (said if name == "ask" else b"output\0%b\0" % said) + b"status\0%d\0" % status


def _status_of(task: Callable[[], object]) -> int:
    logging.root.handlers.clear()  # they name the last tool
    try:
        task()
    except SystemExit as stop:
        if stop.code not in (None, 0, 1, 2):  # a signal
            raise
        return int(stop.code or 0)
    return 0


def _words() -> Iterator[str]:
    pending = b""
    while more := os.read(0, 1 << 16):
        *whole, pending = (pending + more).split(b"\0")
        yield from map(os.fsdecode, whole)
