"""hsm-launch on this machine, and the shell function that steps call."""

import fcntl
import logging
import os
import signal
from pathlib import Path

import pytest

from hsm.jobs import logs
from hsm.jobs.batch import Batch, Resources, parse_megabytes
from hsm.jobs.local import run_locally, usable_cores
from tests.cluster.daemons import wait_until
from tests.cluster.launching import check_arguments_arrive, launch, launcher
from tests.conftest import error_of, run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def other_launcher(tmp_path):
    """A launcher by another name that, like slurm.pl, passes on only PATH."""
    path = tmp_path / "other.pl"
    path.write_text(
        '#!/bin/sh\nshift 2; range=$1 log=$2; shift 2\nexec hsm-launch "$range" "$log"'
        ' unset HSM_PYTHON PYTHONPATH OMP_NUM_THREADS ";" "$@"\n'
    )
    path.chmod(0o755)
    return str(path)


def lock_is_free():
    with Path("lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_words_are_joined_as_kaldi_joins_them():
    words = "printf", "%s,", "a  N", 'say "N" $HOME', "$((N+1))", "|", "tr", "a", "A", ">outN"
    run("hsm-launch", "N=2:3", "--mem", "1G", "log/N/x.log", *words, cwd=".")
    assert Path("out3").read_text() == 'A  3,sAy "3" $HOME,4,'
    assert sorted(path.name for path in Path("log").iterdir()) == ["2", "3"]
    assert Path("log/2/x.log").read_text().splitlines()[-1].startswith("# Ended (code 0)")


@pytest.mark.parametrize("prefix", ["log/echo", "-my $(touch ran) 'JOB\"/é"])
def test_arguments_and_log_paths_stay_literal(tmp_path, prefix):
    check_arguments_arrive("hsm-launch --max-jobs-run 2", tmp_path, os.environ, prefix)


def test_other_launchers_get_the_environment_on_the_command_line(tmp_path, other_launcher):
    check_arguments_arrive(other_launcher, tmp_path, os.environ, "JOB/é")


def test_other_launchers_never_get_a_path_that_they_would_run(tmp_path, other_launcher):
    odd = tmp_path / "a b"
    odd.mkdir()
    for prefix, folder in (("log/$(touch ran)", tmp_path), ("log/plain", odd)):
        done = launch(other_launcher, 1, prefix, "true", env=os.environ, cwd=folder, status=1)
        assert "other.pl cannot take spaces or punctuation" in done.stderr


def test_threads_never_outnumber_cores():
    report = "mkdir running && echo $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS >JOB"
    alone = f"{report} && sleep 0.1 && rmdir running"
    run("hsm-launch", "--num-threads", 9999, "JOB=1:3", "JOB.log", *alone.split(), cwd=".")
    assert Path("3").read_text().split() == [str(usable_cores())] * 2


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_a_failure_stops_the_other_jobs_and_is_quoted():
    Path("job").write_text(
        'if [ "$1" = 1 ]; then sh -c "echo \\$\\$ >pid; exec sleep 600" | cat; fi\n'
        "until [ -s pid ]; do sleep 0.02; done\n"
        "printf 'tool: progress: 5%%\\ntool: no such speaker'; exit 3\n"
    )
    line = error_of("hsm-launch", "JOB=1:9", "JOB.log", "bash", "job", "JOB", cwd=".", timeout=60)
    assert line.startswith("hsm-launch: job 2 failed: tool: no such speaker (log: 2.log)")
    assert len(list(Path().glob("*.log"))) <= usable_cores()
    state = run("ps", "-o", "state=", "-p", f"1,{Path('pid').read_text().strip()}").stdout
    assert len(state.replace("Z", "").split()) == 1


@pytest.mark.parametrize(
    ("send", "number"),
    [
        (os.kill, signal.SIGTERM),
        (os.kill, signal.SIGHUP),
        (os.killpg, signal.SIGINT),
        (os.killpg, signal.SIGKILL),
    ],
)
def test_jobs_hold_the_callers_lock_until_a_signal_ends_them(send, number):
    job = ["touch", "started", ";", "sleep", "600", "|", "cat"]
    with Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with launcher("JOB=1:2", "JOB.log", *job, pass_fds=[lock.fileno()]) as process:
            lock.close()
            wait_until(Path("started").exists, "a job")
            assert not lock_is_free()
            send(process.pid, number)
            assert process.wait() != 0
            wait_until(lock_is_free, "the jobs to end", 10)


def test_a_job_inherits_open_descriptors():
    run("bash", "-c", "hsm-launch log echo held '>&9' 9>lock", cwd=".")
    assert Path("lock").read_text() == "held\n"


def test_progress_is_passed_on_once(monkeypatch, caplog):
    monkeypatch.setattr(logs, "PROGRESS_SECONDS", 0)
    line = "printf 'tool: progress: %s\\n' 10% 40%; echo other; sleep 1.2"
    with caplog.at_level(logging.INFO, "hsm"):
        run_locally(Batch(None, range(1, 2), "log", line), Resources())
    assert caplog.messages == ["job 1: tool: progress: 40%"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("JOB=1:2 one.log true", "would share this log"),
        ("JOB=0:2 JOB.log true", "must rise"),
        ("JOB=1:2 JOB.log", "Expected a log file and a command"),
        ("--mem lots log true", "such as 500M"),
        ("log no-such-tool", "no-such-tool: command not found"),
        ("log kill -9 $$", "SIGKILL"),
        ("/dev/full true", "No space left"),
    ],
)
def test_errors_are_one_line(arguments, message):
    assert message in error_of("hsm-launch", *arguments.split(), cwd=".")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("command sbatch", "not TOML"),
        ("partition = 'x'", "unknown setting partition"),
        ("retries = 1.5", "retries must be a number"),
        ("options = '-p x'", "choose local, slurm or sge"),
    ],
)
def test_a_bad_config_is_named(config, message):
    Path("site.toml").write_text(config)
    assert message in error_of("hsm-launch", "--config", "site.toml", "log", "true", cwd=".")


def test_memory_is_rounded_up_to_megabytes():
    assert [parse_megabytes(m) for m in ("0", "1", "1025K", "500M", "1.5g")] == [0, 1, 2, 500, 1536]
