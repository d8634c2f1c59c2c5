"""Runs jobs on this machine, in the caller's process group and with its open descriptors."""

import math
import os
import selectors
import signal
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hsm.jobs.batch import Batch, Resources
from hsm.jobs.logs import ProgressRelay, describe_exit, job_error, last_lines
from hsm.jobs.signals import uninterrupted
from hsm.progress import BAR_SECONDS, clear_bar

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
GRACE_SECONDS = 3.0


def usable_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # No such file, or "max".
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores or 1, math.ceil(quota / period))
    return cores or 1


def run_locally(batch: Batch, resources: Resources, prefix: str = "") -> None:
    """Run every job; at the first failure, stop the others and raise."""
    script = f'job=$1{batch.script(min(resources.threads, usable_cores()), prefix)}exit "$status"'

    def start(job: int, pipe: int, environment: dict[str, str]) -> int:
        return os.posix_spawnp(
            "bash",
            ["bash", "-c", script, "bash", str(job)],
            os.environ | environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, pipe, 2)],
            setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],  # which Python ignores
        )

    run_processes(batch, resources, start)


def run_processes(
    batch: Batch, resources: Resources, start: Callable[[int, int, dict[str, str]], int]
) -> None:
    """`start(job, pipe, more_environment)` gives the id of a process that holds the pipe open.

    It complains there if it cannot write its log.
    """
    cores = usable_cores()
    # Nothing here hands out GPUs, so two jobs would take the same one.
    slots = 1 if resources.gpus else min(max(cores // resources.threads, 1), resources.max_running)
    batch.make_log_folders()
    waiting, progress = deque(batch.jobs), ProgressRelay(batch)
    running: dict[int, tuple[int, int, bytearray]] = {}  # by pipe: job, process and complaint
    pipes = selectors.DefaultSelector()
    try:
        while waiting or running:
            while waiting and len(running) < slots:
                with uninterrupted():
                    job, (ours, theirs) = waiting.popleft(), os.pipe()
                    running[ours] = job, start(job, theirs, progress.job_environment), bytearray()
                    os.close(theirs)
                    pipes.register(ours, selectors.EVENT_READ)
            finished = len(batch.jobs) - len(waiting) - len(running)
            progress.update((one[0] for one in running.values()), finished)
            for ready, _ in pipes.select(BAR_SECONDS / 2):
                job, process, complaint = running[ready.fd]
                if more := os.read(ready.fd, 4096):
                    complaint += more
                    continue
                status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
                del running[pipes.unregister(ready.fd).fd]
                os.close(ready.fd)
                if status:
                    lines = (
                        last_lines(batch.log(job))
                        or complaint.decode(errors="replace").splitlines()[:1]
                    )
                    raise job_error(
                        batch, job, describe_exit(status if status > 0 else 128 - status, lines)
                    )
    finally:
        pipes.close()
        if running:
            with uninterrupted():
                _stop_trees([process for _, process, _ in running.values()])
        clear_bar()


def _stop_trees(roots: list[int]) -> None:
    """End these processes and their descendants. They share our group, so it cannot be used."""
    import psutil

    def alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    processes = []
    while roots:
        with suppress(psutil.Error):
            process = psutil.Process(roots.pop())
            process.suspend()  # So that it starts no child that we would miss.
            processes.append(process)
            roots.extend(child.pid for child in process.children())
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
            process.resume()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
