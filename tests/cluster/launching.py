"""What the tests of local and cluster launching share."""

import subprocess
from contextlib import contextmanager

from tests.conftest import ROOT, run

AWKWARD = [
    "two words",
    'it\'s "quoted"',
    "$HOME `touch ran` $(touch ran)",
    "a;b|c&d>e",
    "mbòshi à ɛ",
    "exp/JOB/JOBX",
    "back\\slash\\x41",
    "line\nEOF\nbreak\n",
    "*",
    "~",
    "{a,b}",
    "#",
    "",
]


def launch(cmd, *arguments, env, **options):
    """Call the shell function `launch` as a step does."""
    script = 'set -euo pipefail; . "$1"; shift; launch "$@"'
    shell = "bash", "-c", script, "step.sh", ROOT / "steps/lib/launch.sh"
    return run(*shell, *arguments, env=env | {"cmd": cmd}, timeout=60, **options)


def check_arguments_arrive(cmd, folder, env, log_prefix="log/echo", jobs=2):
    """Each job must get its arguments literally, its thread cap, and the tools' Python."""
    record = (
        'hsm-launch --help >/dev/null && printf "%s\\0" "$OMP_NUM_THREADS" "$HSM_PYTHON" "$@" >"$0"'
    )
    command = "bash", "-c", record, "got {job}", "JO{job}B{job}", *AWKWARD
    launch(cmd, "--mem", "500M", jobs, log_prefix, *command, cwd=folder, env=env)
    for job in range(1, jobs + 1):
        received = (folder / f"got {job}").read_text().split("\0")[:-1]
        assert received == ["1", env["HSM_PYTHON"], f"JO{job}B{job}", *AWKWARD]
        assert (folder / f"{log_prefix}.{job}.log").is_file()
    assert not (folder / "ran").exists()


@contextmanager
def launcher(*arguments, **options):
    """hsm-launch in the background, at the head of a process group."""
    command = ["hsm-launch", *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
