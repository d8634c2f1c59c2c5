"""Runs jobs as a scheduler's arrays: submit, wait, check, and submit again what was lost.

A task that gets to its end writes its exit status to a file. Only a 0 there counts as success.
The scheduler is asked whether the other tasks still live and, if not, why.
"""

import hashlib
import logging
import os
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hsm.errors import HsmError
from hsm.jobs.batch import Batch, Resources
from hsm.jobs.logs import ProgressRelay, describe_exit, job_error, last_lines
from hsm.jobs.scheduler import Array, Fate, Scheduler, Unreachable
from hsm.jobs.sge import GridEngine
from hsm.jobs.signals import uninterrupted
from hsm.jobs.site import Site
from hsm.jobs.slurm import Slurm

SCHEDULERS: dict[str, type[Scheduler]] = {"slurm": Slurm, "sge": GridEngine}
FATAL = (Fate.MEMORY, Fate.TIME, Fate.LIMIT, Fate.CANCELLED)
CURABLE = {Fate.MEMORY: " with twice the memory", Fate.TIME: " with twice the time"}
NOTICE_SECONDS = 60.0

log = logging.getLogger(__name__)


class ClusterRun:
    """One batch on a cluster, one array at a time."""

    def __init__(self, batch: Batch, resources: Resources, site: Site) -> None:
        if site.scheduler not in SCHEDULERS:
            raise HsmError(f'scheduler "{site.scheduler}": choose local, slurm or sge')
        # Named after its logs, an array can be found again after its launcher was killed.
        digest = hashlib.sha256(os.fsencode(os.path.realpath(batch.log_pattern))).hexdigest()
        self._scheduler = SCHEDULERS[site.scheduler](f"hsm-{digest[:16]}", site, resources)
        self._batch = batch
        self._site = site
        self._threads = resources.threads
        self._raised: set[Fate] = set()  # the limits that this array has made us double
        self._folder = batch.log(batch.jobs[0]).parent.resolve() / "q" / self._scheduler.name

    def run(self) -> None:
        """Run every job; at the first failure, cancel the others and raise."""
        self._batch.make_log_folders()
        limit = min(self._site.max_array_size, self._patiently(self._scheduler.array_limit))
        waiting = list(self._batch.jobs)
        losses: Counter[int] = Counter()
        try:
            while waiting:
                array = self._patiently(partial(self._submit, waiting[:limit]))
                del waiting[:limit]
                self._raised.clear()
                for job, fate in self._wait(array).items():
                    losses[job] += 1
                    if fate in CURABLE and losses[job] > self._site.retries:
                        raise job_error(self._batch, job, fate.value)
                    if losses[job] > self._site.retries:
                        raise job_error(
                            self._batch,
                            job,
                            f"{fate.value}, and was tried {losses[job]} times; check the nodes,"
                            f" their limits, and that they can write to {self._folder.parent}",
                        )
                    cause, more = fate.value.partition(";")[0], CURABLE.get(fate, "")
                    log.warning("job %d %s; submitting it again%s", job, cause, more)
                    waiting.append(job)
        except BaseException:
            with uninterrupted():
                try:
                    self._scheduler.cancel()
                except Unreachable as error:
                    log.warning("%s; jobs named %s may still run", error, self._scheduler.name)
            raise
        shutil.rmtree(self._folder, ignore_errors=True)

    def _submit(self, jobs: list[int]) -> Array:
        self._clear_queue()
        shutil.rmtree(self._folder, ignore_errors=True)
        # No node has cached anything about a new name, and no earlier task can write there.
        folder = self._folder / os.urandom(4).hex()
        folder.mkdir(parents=True)
        # An earlier log must not pass for that of a task that has not started.
        for path in filter(Path.is_file, map(self._batch.log, jobs)):
            path.unlink()
        script = f"""#!/bin/bash
task=${self._scheduler.task_variable}
jobs=(0 {" ".join(map(str, jobs))})
job=${{jobs[task]}}
report={shlex.quote(str(folder))}/$task
export PATH={shlex.quote(os.environ["PATH"])}
cd {shlex.quote(os.path.realpath("."))} || exit 1
{self._batch.script(self._threads, self._site.prefix)}
: >"$report.exit.$status"
[ "$status" = 0 ]  # Grid Engine gives 99 and 100 meanings of its own.
"""
        return Array(self._scheduler.submit(script, len(jobs), folder), jobs, folder)

    def _clear_queue(self) -> None:
        """Stop what a killed launcher or a broken submission left, which writes the same files."""
        started = time.monotonic()
        while self._scheduler.busy():
            waited = time.monotonic() - started
            if waited > self._site.outage_seconds:
                raise HsmError(f"the earlier jobs named {self._scheduler.name} will not stop")
            self._scheduler.cancel()
            time.sleep(self._pause(waited))

    def _wait(self, array: Array) -> dict[int, Fate]:
        """Wait for every task, and return the jobs that were lost."""
        unsettled = dict(enumerate(array.jobs, 1))
        lost: dict[int, Fate] = {}
        gone_since: dict[int, float] = {}
        progress = ProgressRelay(self._batch)
        started = time.monotonic()
        next_poll, next_notice = self._pause(0), NOTICE_SECONDS
        while unsettled:
            now = time.monotonic() - started
            time.sleep(min(2, self._pause(now) / 5))
            # The queue is read first: a task that has left it has written all that it will.
            fates = None
            if now >= next_poll:
                fates = self._patiently(partial(self._scheduler.fates, array))
                now = time.monotonic() - started
                next_poll = now + self._pause(now)
            statuses = _exit_statuses(array)
            unsettled = {task: job for task, job in unsettled.items() if statuses.get(task) != 0}
            progress.update(unsettled.values(), len(array.jobs) - len(unsettled))
            if fates is None:
                continue
            for task in list(unsettled):
                fate = fates.get(task)
                if fate in (Fate.QUEUED, Fate.RUNNING):
                    gone_since.pop(task, None)
                    continue
                overdue = now - gone_since.setdefault(task, now) >= self._site.file_delay_seconds
                if loss := self._judge(array, task, fate, statuses.get(task), overdue):
                    lost[unsettled.pop(task)] = loss
            if now >= next_notice and Fate.RUNNING not in fates.values():
                next_notice = 2 * now
                log.info("waiting for %d tasks of array %s", len(unsettled), array.id)
        return lost

    def _judge(
        self, array: Array, task: int, fate: Fate | None, status: int | None, overdue: bool
    ) -> Fate | None:
        """Of a task that is over and has not succeeded: raise, say how it was lost, or wait on."""
        job = array.jobs[task - 1]
        # Accounting may be slow or absent, and a command that chose its exit status needs none.
        exited = status is not None and status < 128
        fate = self._patiently(partial(self._scheduler.post_mortem, array, task)) or fate
        if fate in CURABLE and (fate in self._raised or self._scheduler.ask_for_more(fate)):
            self._raised.add(fate)
            return fate
        if fate in FATAL:
            raise job_error(self._batch, job, fate.value)
        if fate is Fate.LOST:
            return fate
        if status is not None and (exited or fate or overdue):
            cause = describe_exit(status, last_lines(self._batch.log(job)))
            raise job_error(self._batch, job, cause)
        return Fate.ENDED if overdue else None

    def _pause(self, waited: float) -> float:
        """Short jobs are noticed soon, and long ones cost the scheduler few questions."""
        return max(0.1, min(self._site.poll_seconds, 1 + waited / 4))

    def _patiently[Answer](self, question: Callable[[], Answer]) -> Answer:
        """Outlast a restart of the scheduler, during which tasks go on running."""
        started = time.monotonic()
        warned = False
        while True:
            try:
                return question()
            except Unreachable as error:
                waited = time.monotonic() - started
                if waited >= self._site.outage_seconds:
                    raise
                if not warned:
                    log.warning("%s; trying on for %g s", error, self._site.outage_seconds)
                    warned = True
                time.sleep(self._pause(waited))


def _exit_statuses(array: Array) -> dict[int, int]:
    """A status is the end of an empty file's name, so one listing gives them all, and whole."""
    names = (path.name.partition(".exit.") for path in array.folder.iterdir())
    return {int(task): int(status) for task, _, status in names if status.isdigit()}
