"""Slurm job arrays. Needs no accounting database."""

import os
import re
from pathlib import Path

from hsm.jobs.logs import last_lines
from hsm.jobs.scheduler import Array, Fate, Scheduler, ask
from hsm.jobs.site import Site

# Any other state, such as COMPLETING or SUSPENDED, is that of a task that still holds a node.
STATES = {
    "PENDING": Fate.QUEUED,
    "COMPLETED": Fate.ENDED,
    "FAILED": Fate.ENDED,
    "BOOT_FAIL": Fate.LOST,
    "NODE_FAIL": Fate.LOST,
    "PREEMPTED": Fate.LOST,
    "CANCELLED": Fate.CANCELLED,
    "OUT_OF_MEMORY": Fate.MEMORY,
    "DEADLINE": Fate.TIME,
    "TIMEOUT": Fate.TIME,
}
# What slurmstepd writes to a task's output, which outlasts the queue's memory of the task.
NOTICES = {
    r"oom.kill|exceeded .*memory limit": Fate.MEMORY,
    r"due to time limit": Fate.TIME,
    r"due to (preemption|node failure|job requeue)": Fate.LOST,
}


class Slurm(Scheduler):
    task_variable = "SLURM_ARRAY_TASK_ID"
    memory_flag, time_flag = r"--mem\b", r"--time[= ]|(^| )-t"
    usual = Site(
        memory="--mem={megabytes}M",
        threads="--cpus-per-task={threads}",
        gpu="--gres=gpu:{gpus}",
        time="--time={minutes}",
    )

    def array_limit(self) -> int:
        config = ask("scontrol", *self._clusters(), "show", "config", check=False)
        # MaxArraySize bounds the index, which starts at 0.
        limits = [int(size) - 1 for size in re.findall(r"MaxArraySize\s*= (\d+)", config)]
        limits += map(int, re.findall(r"max_array_tasks=(\d+)", config))
        return max(1, min(limits, default=self.site.max_array_size))

    def submit(self, script: str, tasks: int, folder: Path) -> str:
        # In this pattern % can be escaped, but a backslash cannot.
        output = os.devnull if "\\" in str(folder) else str(folder).replace("%", "%%") + "/%a.out"
        answer = ask(
            "sbatch",
            "--export=ALL",
            *self.site_flags(),
            "--parsable",
            "--no-requeue",
            f"--job-name={self.name}",
            f"--array=1-{tasks}%{min(tasks, self.resources.max_running)}",
            f"--output={output}",
            script=script,
        )
        return answer.strip().rpartition("\n")[2].partition(";")[0]

    def fates(self, array: Array) -> dict[int, Fate]:
        return {
            int(task): fate
            for array_id, task, fate in self._listing()
            if array_id == array.id and task.isdigit()
        }

    def post_mortem(self, array: Array, task: int) -> Fate | None:
        output = "\n".join(last_lines(array.folder / f"{task}.out"))
        for notice, fate in NOTICES.items():
            if re.search(notice, output, re.IGNORECASE):
                return fate
        return None

    def busy(self) -> bool:
        return any(fate in (Fate.QUEUED, Fate.RUNNING) for _, _, fate in self._listing())

    def cancel(self) -> None:
        ask("scancel", *self._ours(), check=False)

    def _site_sets_memory(self) -> bool:
        """sbatch refuses --mem beside --mem-per-cpu or --mem-per-gpu."""
        site, resources = self.site, self.resources
        given = (
            site.options,
            site.threads * (resources.threads > 1),
            site.gpu * bool(resources.gpus),
        )
        return "--mem-per-" in " ".join(given)

    def _clusters(self) -> list[str]:
        """Every command must ask the cluster that sbatch submits to."""
        flags = " ".join(self.site_flags())
        named = re.findall(r"(?:^| )(?:--clusters?[= ]|-M ?)(\S+)", flags)
        chosen = named[-1] if named else os.environ.get("SBATCH_CLUSTERS")
        return [f"--clusters={chosen}"] if chosen else []

    def _ours(self) -> list[str]:
        return [*self._clusters(), f"--user={os.getuid()}", f"--name={self.name}"]

    def _listing(self) -> list[tuple[str, str, Fate]]:
        flags = "--all", "--array", "--noheader", "--states=all", "--format=%F %K %T"
        rows = map(str.split, ask("squeue", *flags, *self._ours()).splitlines())
        return [(row[0], row[1], STATES.get(row[2], Fate.RUNNING)) for row in rows if len(row) == 3]
