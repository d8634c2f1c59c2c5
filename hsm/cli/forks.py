"""Parallel jobs as copies of this process, which has already imported what they need."""

import gc
import logging
import os
import shlex
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from hsm.cli.base import tool_named
from hsm.compiled import load_kernels
from hsm.errors import HsmError
from hsm.jobs.batch import FOOTER, MAX_JOBS, Batch, Resources
from hsm.jobs.local import run_processes

_JOB = "\0"  # no argument can hold it
_loaded = set[str]()


def run_forked(most_running: str, count: str, log_prefix: str, program: str, *words: str) -> None:
    """As the shell function `launch`: {job} in the words becomes the job's number."""
    name = program.removeprefix("hsm-")
    batch = Batch(_JOB, range(1, int(count) + 1), f"{log_prefix}.{_JOB}.log", "")
    _import_for(name)

    def start(job: int, pipe: int, environment: dict[str, str]) -> int:
        if process := os.fork():
            return process
        os.environ.update(environment)
        _be_job(name, [word.replace("{job}", str(job)) for word in words], batch.log(job), pipe)

    gc.freeze()  # or the jobs would copy every page that the collector looks at
    try:
        run_processes(batch, Resources(max_running=int(most_running or MAX_JOBS)), start)
    finally:
        gc.unfreeze()


def _import_for(name: str) -> None:
    """What the tool's module would import lazily, and the compiled kernels among that."""
    if name not in _loaded:
        _loaded.add(name)
        module = import_module(f"hsm.cli.{name.replace('-', '_')}")
        with suppress(HsmError):  # the job will say what is missing
            for attribute in list(vars(module)):
                getattr(module, attribute)
    load_kernels()


def _be_job(name: str, words: Sequence[str], log_file: Path, pipe: int) -> NoReturn:
    status, started = 1, time.monotonic()
    try:
        for number in (signal.SIGINT, signal.SIGHUP):  # which were being put off
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda number, _: sys.exit(128 + number))
        with log_file.open("w") as log, Path(os.devnull).open() as nothing:
            for source, descriptor in (nothing, 0), (log, 1), (log, 2):
                os.dup2(source.fileno(), descriptor)
        command = shlex.join([f"hsm-{name}", *words]).replace("\n", "\n# ")
        os.write(2, os.fsencode(f"# {command}\n# Started at {time.ctime()}\n"))
        sys.stdout = sys.__stdout__
        logging.root.handlers.clear()
        try:
            tool_named(name)(words)
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else 0
        except Exception:
            traceback.print_exc()
        print(end="", flush=True)
        footer = f"{FOOTER} time={time.monotonic() - started:.0f} threads=1"
        os.write(2, f"{footer}\n# Ended (code {status}) at {time.ctime()}\n".encode())
    except OSError as error:
        os.write(pipe, os.fsencode(f"{log_file}: {error.strerror}"))
    finally:
        os._exit(status)
