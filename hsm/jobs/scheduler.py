"""What the launcher needs of a cluster's scheduler."""

import os
import re
import shlex
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from hsm.errors import HsmError
from hsm.jobs.batch import Resources
from hsm.jobs.site import Site, fill_in

# A user's defaults for these commands would hide our tasks from them.
FILTER_VARIABLES = ("SQUEUE_", "SCANCEL_")
OUTAGE = re.compile(
    # Slurm's, from src/common/slurm_errno.c
    "timed out|unable to contact|zero bytes|communication (connection|shutdown) failure"
    "|message (send|receive) failure|unexpected message received|header lengths are longer"
    "|rate limit exceeded|in standby mode|is shutting down|quiesce timeout|maxjobcount limit"
    "|unable to connect to database"
    # The system's, which Slurm passes on, and Grid Engine's
    "|temporarily|connection (refused|reset)|commlib error|gdi request",
    re.IGNORECASE,
)


class Unreachable(HsmError):
    """The scheduler did not answer; it may later."""


class Fate(Enum):
    """What the scheduler says of a task. The values complete the sentence "job 3 ..."."""

    QUEUED = "is queued"
    RUNNING = "is running"
    ENDED = "ended without a record of its outcome"
    LOST = "was pre-empted or lost its node"
    CANCELLED = "was cancelled by a user or an administrator"
    MEMORY = "was killed for exceeding its memory limit; raise it in the launcher's config"
    TIME = "was killed for exceeding its time limit; raise it in the launcher's config, or --nj"
    LIMIT = "was killed for exceeding its queue's limit on time or memory"


@dataclass(frozen=True)
class Array:
    """Submitted tasks. Task t, counting from 1, runs jobs[t - 1] and reports into `folder`."""

    id: str
    jobs: list[int]
    folder: Path


class Scheduler(ABC):
    """Handles the arrays that bear one name."""

    task_variable: str
    memory_flag: str  # patterns of the flags that set these limits
    time_flag: str
    usual: Site  # The flags that a site need not spell out.

    def __init__(self, name: str, site: Site, resources: Resources) -> None:
        self.name = name
        self.site = site
        self.resources = resources

    @abstractmethod
    def array_limit(self) -> int:
        """The most tasks that the scheduler takes in one array."""

    @abstractmethod
    def submit(self, script: str, tasks: int, folder: Path) -> str:
        """Queue tasks 1 to `tasks`, and return the array's id."""

    @abstractmethod
    def fates(self, array: Array) -> dict[int, Fate]:
        """The tasks that the queue still lists."""

    @abstractmethod
    def post_mortem(self, array: Array, task: int) -> Fate | None:
        """How a task ended, from records other than the queue; None while there are none."""

    @abstractmethod
    def busy(self) -> bool:
        """Whether a task of any array of this name is queued or running."""

    @abstractmethod
    def cancel(self) -> None:
        """Ask for every array of this name to be stopped."""

    def ask_for_more(self, fate: Fate) -> bool:
        """Twice what a task ran out of, unless the site's own flags decide that."""
        before, resources = self.site_flags(), self.resources
        if fate is Fate.MEMORY and not self._is_fixed(self.memory_flag):
            self.resources = replace(resources, megabytes=2 * resources.megabytes)
        if fate is Fate.TIME and not self._is_fixed(self.time_flag):
            self.resources = replace(resources, minutes=2 * resources.minutes)
        return self.site_flags() != before

    def _is_fixed(self, flag: str) -> bool:
        return bool(re.search(flag, self.site.options)) and "{" not in self.site.options

    def _site_sets_memory(self) -> bool:
        """Whether the site's flags ask for memory in a way that the step's would conflict with."""
        return False

    def site_flags(self) -> list[str]:
        """Later flags override earlier ones: the site's memory a step's, a GPU queue the usual."""
        site, resources = self.site, self.resources
        wanted = (
            (
                resources.megabytes and not self._site_sets_memory(),
                site.memory or self.usual.memory,
            ),
            (resources.threads > 1, site.threads or self.usual.threads),
            (
                resources.minutes and not self._is_fixed(self.time_flag),
                site.time or self.usual.time,
            ),
            (True, site.options),
            (resources.gpus, site.gpu or self.usual.gpu),
        )
        flags = " ".join(text for needed, text in wanted if needed)
        try:
            return shlex.split(fill_in(flags, resources))
        except ValueError as error:
            raise HsmError(f"the config's flags {flags.strip()}: {error}") from error


def ask(*command: str, script: str = "", check: bool = True) -> str:
    """Run one of the scheduler's commands, out of reach of Ctrl-C, and return its output."""
    try:
        done = subprocess.run(
            command,
            input=os.fsencode(script),
            capture_output=True,
            env={k: v for k, v in os.environ.items() if not k.startswith(FILTER_VARIABLES)},
            start_new_session=True,
            timeout=120,
        )
    except FileNotFoundError as error:
        raise HsmError(f"{command[0]} is not on PATH; run this on a submit host") from error
    except subprocess.TimeoutExpired as error:
        raise Unreachable(f"{command[0]} gave no answer") from error
    if done.returncode:
        message = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        if OUTAGE.search(message):
            raise Unreachable(f"{command[0]} failed: {message}")
        if check:
            raise HsmError(f"{command[0]} failed: {message}")
    return done.stdout.decode(errors="replace")
