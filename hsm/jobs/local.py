"""Runs jobs on this machine, in the caller's process group and with its open descriptors."""

import math
import os
import subprocess
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from hsm.jobs.batch import Batch, Resources
from hsm.jobs.logs import ProgressRelay, describe_exit, job_error, last_lines
from hsm.jobs.signals import uninterrupted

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
    cores = usable_cores()
    threads = min(resources.threads, cores)
    # Nothing here hands out GPUs, so two jobs would take the same one.
    slots = 1 if resources.gpus else min(cores // threads, resources.max_running)
    script = f'job=$1{batch.script(threads, prefix)}exit "$status"'
    batch.make_log_folders()

    waiting = deque(batch.jobs)
    running: dict[int, subprocess.Popen[bytes]] = {}
    ended: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
    progress = ProgressRelay(batch)

    def start(job: int) -> None:
        command = ["bash", "-c", script, "bash", str(job)]
        running[job] = shell = subprocess.Popen(command, stderr=subprocess.PIPE, close_fds=False)
        threading.Thread(
            target=lambda: ended.put((job, shell.communicate()[1])), daemon=True
        ).start()

    try:
        while waiting or running:
            while waiting and len(running) < slots:
                with uninterrupted():
                    start(waiting.popleft())
            progress.update(running)
            try:
                job, complaint = ended.get(timeout=0.5)
            except Empty:
                continue
            if status := running.pop(job).returncode:
                # The shell itself complains if it cannot write the log.
                lines = last_lines(batch.log(job)) or os.fsdecode(complaint).splitlines()[:1]
                cause = describe_exit(status if status > 0 else 128 - status, lines)
                raise job_error(batch, job, cause)
    finally:
        if running:
            with uninterrupted():
                _stop_trees([shell.pid for shell in running.values() if shell.returncode is None])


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
