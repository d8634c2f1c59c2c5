"""Grid Engine job arrays."""

import getpass
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from hsm.jobs.scheduler import Array, Fate, Scheduler, Unreachable, ask
from hsm.jobs.site import Site

# The "failed" codes of accounting(5).
OVER_A_LIMIT = 37
KILLED = 100


class GridEngine(Scheduler):
    task_variable = "SGE_TASK_ID"
    memory_flag, time_flag = "h_vmem=", "h_rt="
    usual = Site(
        memory="-l mem_free={megabytes}M",
        threads="-pe smp {threads}",
        gpu="-l gpu={gpus}",
        time="-l h_rt={seconds}",
    )

    def array_limit(self) -> int:
        limit = re.search(r"max_aj_tasks\s+([1-9]\d*)", ask("qconf", "-sconf", check=False))
        return int(limit[1]) if limit else self.site.max_array_size

    def submit(self, script: str, tasks: int, folder: Path) -> str:
        answer = ask(
            "qsub",
            *self.site_flags(),
            *("-terse", "-V", "-r", "n", "-b", "n", "-C", "", "-S", "/bin/bash"),
            *("-wd", "/", "-j", "y", "-o", "/dev/null"),
            *("-N", self.name, "-t", f"1-{tasks}"),
            *("-tc", str(min(tasks, self.resources.max_running))),
            script=script,
        )
        return answer.strip().rpartition("\n")[2].partition(".")[0]

    def fates(self, array: Array) -> dict[int, Fate]:
        fates = {}
        for entry in self._listing():
            if entry.findtext("JB_job_number") == array.id:
                state = entry.findtext("state", "")
                fate = Fate.QUEUED if "q" in state else Fate.RUNNING
                # A task in the error state stays queued for ever.
                fates[int(entry.findtext("tasks", "0"))] = Fate.LOST if "E" in state else fate
        return fates

    def post_mortem(self, array: Array, task: int) -> Fate | None:
        answer = ask("qacct", "-j", array.id, "-t", str(task), check=False)
        record = dict(re.findall(r"^(\w+) +(.*?) *$", answer, re.MULTILINE))
        if record.get("jobname") != self.name:
            return None
        failed = int(record["failed"].split()[0])
        if failed in (OVER_A_LIMIT, KILLED):
            requested = dict(re.findall(r"(\w+)=([\w.]+)", record.get("category", "")))
            if _amount(record["ru_wallclock"]) + 1 >= _amount(requested.get("h_rt", "")):
                return Fate.TIME
            per_slot = _amount(requested.get("h_vmem", ""))
            if _amount(record["maxvmem"]) >= int(record["slots"]) * per_slot:
                return Fate.MEMORY
            return Fate.LIMIT if failed == OVER_A_LIMIT else Fate.LOST
        return Fate.LOST if failed else Fate.ENDED

    def busy(self) -> bool:
        return any(True for _ in self._listing())

    def cancel(self) -> None:
        ask("qdel", self.name, check=False)

    def _listing(self) -> Iterator[ElementTree.Element]:
        answer = ask("qstat", "-xml", "-g", "d", "-s", "prsh", "-u", getpass.getuser())
        try:
            entries = ElementTree.fromstring(answer).iter("job_list")
        except ElementTree.ParseError as error:
            raise Unreachable(f"qstat gave a broken answer: {error}") from error
        return (entry for entry in entries if entry.findtext("JB_name") == self.name)


def _amount(text: str) -> float:
    """Seconds or bytes, as in "12s" and "1.5GB". A limit that is not set is infinite."""
    match = re.match(r"(\d+\.?\d*)([KMGT]?)", text.upper())
    return float(match[1]) * 1024 ** " KMGT".index(match[2] or " ") if match else float("inf")
