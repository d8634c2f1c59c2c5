"""Launching on a real Slurm and a real Grid Engine, with hsm-launch and with Kaldi's scripts."""

import os
import shutil
import signal
from subprocess import TimeoutExpired

import pytest

from tests.cluster.daemons import output_of, wait_until
from tests.cluster.launching import check_arguments_arrive, launcher
from tests.cluster.sge import sge  # noqa: F401
from tests.cluster.slurm import MAX_ARRAY_TASKS, slurm  # noqa: F401
from tests.conftest import ROOT, error_of, run

# Counts its runs in the file runs.N, and hangs in the first.
HANG_ONCE = 'echo $$ >>"runs.$1"; [ "$(wc -l <"runs.$1")" -gt 1 ] || exec sleep 600'


class Cluster:
    """A scheduler, and a folder with a config file and the script `job`."""

    def __init__(self, scheduler, env, folder):
        self.scheduler, self.env, self.folder = scheduler, env, folder

    def prepare(self, job, jobs=1, **settings):
        """Write the files, and return hsm-launch's arguments."""
        settings = {"scheduler": self.scheduler, "poll_seconds": 0.3} | settings
        lines = (f"{key} = {value!r}\n" for key, value in settings.items())
        (self.folder / "site.toml").write_text("".join(lines))
        (self.folder / "job").write_text(job)
        return "--config", "site.toml", f"JOB=1:{jobs}", "log 5%j/JOB.log", "bash", "job", "JOB"

    def start(self, *arguments):
        return launcher(*arguments, cwd=self.folder, env=self.env)

    def error_of(self, *arguments):
        return error_of("hsm-launch", *arguments, cwd=self.folder, env=self.env, timeout=60)

    def run(self, *command):
        return run(*command, cwd=self.folder, env=self.env, timeout=60)

    def runs(self, job=1):
        """The process id of each run of a job."""
        path = self.folder / f"runs.{job}"
        return list(map(int, path.read_text().split())) if path.exists() else []

    def wait_for_empty_queue(self):
        listing = ("squeue", "-h") if self.scheduler == "slurm" else ("qstat",)
        wait_until(lambda: not output_of(self.env, *listing), "an empty queue", 20)


@pytest.fixture(params=["slurm", "sge"])
def cluster(request, tmp_path):
    return Cluster(request.param, request.getfixturevalue(request.param), tmp_path)


only_slurm = pytest.mark.parametrize("cluster", ["slurm"], indirect=True)
only_sge = pytest.mark.parametrize("cluster", ["sge"], indirect=True)


def test_more_jobs_than_slurm_takes_in_an_array_with_awkward_text(cluster):
    folder = cluster.folder / "my $data 100%"
    folder.mkdir()
    shutil.copy(ROOT / "conf" / f"{cluster.scheduler}.toml", folder / "site.toml")
    prefix = "log's \\ $(touch ran)/JOB"
    cmd = "hsm-launch --config site.toml"
    check_arguments_arrive(cmd, folder, cluster.env, prefix, MAX_ARRAY_TASKS + 1)


def test_a_failure_is_quoted_not_retried_and_cancels_the_rest(cluster):
    job = '[ "$1" = 2 ] || sleep 600; echo $$ >>runs.2; echo "tool: bad input" >&2; exit 99'
    line = cluster.error_of(*cluster.prepare(job, jobs=3))
    assert line == "hsm-launch: job 2 failed: tool: bad input (log: log 5%j/2.log)"
    assert len(cluster.runs(2)) == 1
    cluster.wait_for_empty_queue()


def test_ctrl_c_cancels_the_array(cluster):
    with cluster.start(*cluster.prepare(HANG_ONCE, jobs=2)) as process:
        wait_until(cluster.runs, "a task")
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130
    cluster.wait_for_empty_queue()


def test_a_rerun_first_stops_the_array_of_a_killed_launcher(cluster):
    first_is_gone = '! ps -o state= -p "$(head -n 1 runs.1)" | grep -v Z'
    arguments = cluster.prepare(f"{HANG_ONCE}; {first_is_gone}")
    with cluster.start(*arguments) as process:
        wait_until(cluster.runs, "a task")
        process.kill()
    cluster.run("hsm-launch", *arguments)
    assert len(cluster.runs()) == 2


def test_only_a_task_that_vanished_runs_again(cluster):
    job = 'echo $$ >>"runs.$1"; [ "$1" = 1 ] || [ "$(wc -l <runs.2)" = 2 ] || kill -9 0'
    done = cluster.run("hsm-launch", *cluster.prepare(job, jobs=2, file_delay_seconds=0.5))
    assert "job 2" in done.stderr and "submitting it again" in done.stderr
    assert [len(cluster.runs(job)) for job in (1, 2)] == [1, 2]


@only_slurm
def test_retries_end(cluster):
    arguments = cluster.prepare("kill -9 0", retries=0, file_delay_seconds=0)
    assert "without a record of its outcome" in cluster.error_of(*arguments)


@only_slurm
@pytest.mark.parametrize(
    "mishap",
    [
        "sbatch --partition=urgent --cpus-per-task=4 --output=/dev/null --wrap=true",
        "scontrol update node=node state=down reason=test; scontrol update node=node state=resume",
    ],
    ids=["pre-emption", "node failure"],
)
def test_a_lost_task_runs_again(cluster, mishap):
    with cluster.start(*cluster.prepare(HANG_ONCE)) as process:
        wait_until(cluster.runs, "a task")
        cluster.run("sh", "-ec", mishap)
        assert process.wait(60) == 0
        assert "was pre-empted or lost its node" in process.stderr.read()
    assert len(cluster.runs()) == 2


@only_slurm
def test_a_kill_for_memory_is_reported(cluster):
    hog = """exec "$HSM_PYTHON" -c 'import time; held = b"x" * 10**8; time.sleep(600)'"""
    fixed = cluster.prepare(hog, options="--mem=30M")
    assert "its memory limit" in cluster.error_of("--mem", "30M", *fixed)


@only_slurm
def test_a_job_killed_for_memory_gets_more(cluster):
    hog = """import time; held = b"x" * 10**8; time.sleep(3)"""
    job = f"""echo $SLURM_MEM_PER_NODE >>runs.1; exec "$HSM_PYTHON" -c '{hog}'"""
    done = cluster.run("hsm-launch", "--mem", "80M", *cluster.prepare(job))
    assert cluster.runs() == [80, 160] and "with twice the memory" in done.stderr


@only_slurm
def test_a_step_has_its_own_time_limit_and_the_prefix_comes_first(cluster):
    job = 'echo "$A $B" "$(squeue -ho %l -j "$SLURM_JOB_ID")" >said'
    arguments = cluster.prepare(job, minutes=7, prefix="export A=1 && env B=2")
    cluster.run("hsm-launch", *arguments)
    assert (cluster.folder / "said").read_text() == "1 2 7:00\n"
    with (cluster.folder / "site.toml").open("a") as site:
        site.write("[steps.JOB]\nminutes = 9\n")
    cluster.run("hsm-launch", *arguments)
    assert (cluster.folder / "said").read_text() == "1 2 9:00\n"


@only_sge
def test_grid_engine_kill_for_time_is_reported(cluster):
    assert "its time limit" in cluster.error_of(*cluster.prepare("sleep 600", options="-l h_rt=1"))


@only_slurm
def test_a_refused_submission_is_quoted(cluster):
    line = cluster.error_of(*cluster.prepare("true", options="--partition=none"))
    assert "sbatch failed" in line and "invalid partition" in line


@only_slurm
def test_an_outage_and_a_late_status_file_cost_no_rerun(cluster):
    """squeue times out once, and the status shows up a second after the task has gone."""
    squeue = cluster.folder / "squeue"
    squeue.write_text(
        "#!/bin/sh\nif [ -e runs.1 ] && mkdir failed 2>/dev/null; then\n"
        '  echo "Socket timed out on send/recv operation" >&2; exit 1\nfi\n'
        f'exec {shutil.which("squeue")} "$@"\n'
    )
    squeue.chmod(0o755)
    cluster.env = cluster.env | {"PATH": f"{cluster.folder}:{cluster.env['PATH']}"}
    with cluster.start(*cluster.prepare("echo $$ >>runs.1; kill -9 0")) as process:
        wait_until((cluster.folder / "failed").exists, "the outage")
        cluster.wait_for_empty_queue()
        assert "timed out" in process.stderr.readline()
        with pytest.raises(TimeoutExpired):
            process.wait(1.5)
        (next(cluster.folder.glob("log*/q/*/*")) / "1.exit.0").touch()
        assert process.wait(60) == 0
    assert len(cluster.runs()) == 1


@only_slurm
def test_a_job_killed_for_time_gets_more(cluster):
    job = f'squeue -ho %l -j "$SLURM_JOB_ID" >limit; {HANG_ONCE}'
    with cluster.start(*cluster.prepare(job, minutes=5)) as process:
        wait_until(cluster.runs, "a task")
        job = cluster.run("squeue", "-ho", "%A").stdout.strip()
        cluster.run("scontrol", "update", f"job={job}", "TimeLimit=-5")
        assert process.wait(60) == 0  # Slurm looks at the clock every 30 s.
        assert "its time limit" in process.stderr.read()
    assert (cluster.folder / "limit").read_text() == "10:00\n"


@only_slurm
def test_a_site_with_clusters_and_memory_for_each_cpu(cluster):
    """Real --clusters needs an accounting database, so these starters check it and take it out."""
    for name in ("sbatch", "squeue", "scancel", "scontrol"):
        (cluster.folder / name).write_text(
            '#!/bin/bash\n[[ " $* " == *" --clusters=far "* ]] || { touch local; exit 1; }\n'
            'kept=()\nfor word; do [ "$word" = --clusters=far ] || kept+=("$word"); done\n'
            f"{'echo CLUSTER: far' * (name == 'squeue')}\n"
            f'exec {shutil.which(name)} "${{kept[@]}}"\n'
        )
        (cluster.folder / name).chmod(0o755)
    cluster.env = cluster.env | {"PATH": f"{cluster.folder}:{cluster.env['PATH']}"}
    job = "sleep 1; echo $SLURM_MEM_PER_CPU >runs.1"
    arguments = cluster.prepare(job, options="--clusters=far --mem-per-cpu=300M")
    cluster.run("hsm-launch", "--mem", "1G", *arguments)
    assert cluster.runs() == [300] and not (cluster.folder / "local").exists()
