"""Starting and stopping a scheduler's daemons."""

import os
import subprocess
import time
from contextlib import contextmanager

from tests.conftest import require, require_program


def require_root_and(*programs):
    require(os.geteuid() == 0, "root, to start a scheduler")
    for program in programs:
        require_program(program)


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def output_of(environment, *command):
    """What a command prints, whether or not it succeeds."""
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


@contextmanager
def daemon(log, environment, *command):
    with log.open("ab") as stream:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
