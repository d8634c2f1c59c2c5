"""What a job's log tells: how far it has come, and why it failed."""

import logging
import signal
import time
from collections.abc import Iterable
from pathlib import Path

from hsm.errors import HsmError
from hsm.jobs.batch import FOOTER, Batch

PROGRESS_MARK = "progress: "
PROGRESS_SECONDS = 15.0
TAIL_BYTES = 16384

log = logging.getLogger(__name__)


def last_lines(path: Path) -> list[str]:
    """The end of what a job printed. A job that never started has printed nothing."""
    try:
        with path.open("rb") as stream:
            size = path.stat().st_size
            stream.seek(max(0, size - TAIL_BYTES))
            text = stream.read(min(size, TAIL_BYTES)).decode(errors="replace")
    except OSError:
        return []
    lines = text.rsplit(FOOTER, 1)[0].splitlines()
    return [line.strip() for line in lines if line.strip() and not line.startswith("# ")]


def job_error(batch: Batch, job: int, cause: str) -> HsmError:
    return HsmError(f"job {job} {cause} (log: {batch.log(job)})")


def describe_exit(status: int, lines: list[str]) -> str:
    """Why a job failed, given its exit status as bash reports it and what it printed."""
    if status == 128 + signal.SIGKILL:
        return "was killed by SIGKILL, most likely for lack of memory"
    errors = [line for line in lines if PROGRESS_MARK not in line]
    if status - 128 in set(signal.Signals):
        said = f" after: {errors[-1]}" if errors else ""
        return f"was killed by {signal.Signals(status - 128).name}{said}"
    return f"failed: {errors[-1]}" if errors else f"failed with status {status}"


class ProgressRelay:
    """Passes on the newest progress line of the running jobs, now and then."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._due = time.monotonic() + PROGRESS_SECONDS
        self._shown = ""

    def update(self, running: Iterable[int]) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + PROGRESS_SECONDS
        reports = []
        for job in running:
            path = self._batch.log(job)
            if lines := [line for line in last_lines(path) if PROGRESS_MARK in line]:
                reports.append((path.stat().st_mtime, f"job {job}: {lines[-1]}"))
        if reports and (newest := max(reports)[1]) != self._shown:
            self._shown = newest
            log.info("%s", newest)
