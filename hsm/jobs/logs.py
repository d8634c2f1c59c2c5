"""What a job's log tells: how far it has come, and why it failed."""

import logging
import re
import signal
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from hsm.errors import HsmError
from hsm.jobs.batch import FOOTER, Batch
from hsm.progress import BAR_SECONDS, MARK, PACE_VARIABLE, Progress, on_terminal

PROGRESS_SECONDS = 15.0
TAIL_BYTES = 16384
_SHORT_PASS = 5.0  # seconds, for which the bar of all the iterations stays in view
_TITLES = {
    "acc": "a pass over the speech",
    "decode": "decoding",
    "export": "annotations",
    "feats": "features",
    "mfcc": "listening",
    "speech": "finding the pauses",
}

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
    errors = [line for line in lines if MARK not in line]
    if status - 128 in set(signal.Signals):
        said = f" after: {errors[-1]}" if errors else ""
        return f"was killed by {signal.Signals(status - 128).name}{said}"
    return f"failed: {errors[-1]}" if errors else f"failed with status {status}"


class ProgressRelay:
    """Shows the jobs' progress as one bar. In a log, it passes on their newest line at times."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._due = time.monotonic() + PROGRESS_SECONDS
        self._shown = ""
        delay = _SHORT_PASS * (batch.step == "acc")
        self._bar = Progress(_TITLES.get(batch.step, batch.step), delay) if on_terminal() else None

    @property
    def job_environment(self) -> dict[str, str]:
        return {PACE_VARIABLE: str(BAR_SECONDS)} if self._bar else {}

    def update(self, running: Iterable[int], finished: int) -> None:
        if self._bar and self._bar.is_due():
            found = (re.search(rf"{MARK}(\d+)%", line) for _, _, line in self._reports(running))
            if shares := [int(one[1]) / 100 for one in found if one]:
                self._bar.update((finished + sum(shares)) / len(self._batch.jobs))
        elif not self._bar and time.monotonic() >= self._due:
            self._due = time.monotonic() + PROGRESS_SECONDS
            _, job, line = max(self._reports(running), default=(0, 0, ""))
            if line and line != self._shown:
                self._shown = line
                log.info("job %d: %s", job, line)

    def _reports(self, running: Iterable[int]) -> Iterator[tuple[float, int, str]]:
        """When each job last wrote, and its last line of progress."""
        for job in running:
            path = self._batch.log(job)
            if lines := [line for line in last_lines(path) if MARK in line]:
                yield path.stat().st_mtime, job, lines[-1]
