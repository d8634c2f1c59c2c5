"""Kaldi's own launchers as $cmd. No package carries them, so this runs only when named:

KALDI_ROOT=~/kaldi ./run_tests.sh tests/cluster/kaldi_launchers.py
"""

import os
from pathlib import Path

import pytest

from tests.cluster.launching import check_arguments_arrive
from tests.cluster.sge import sge  # noqa: F401
from tests.cluster.slurm import slurm  # noqa: F401


@pytest.mark.parametrize(
    ("script", "scheduler"), [("run.pl", None), ("slurm.pl", "slurm"), ("queue.pl", "sge")]
)
def test_kaldis_launchers_work_unchanged(request, tmp_path, script, scheduler):
    path = Path(os.environ["KALDI_ROOT"]) / "egs/wsj/s5/utils/parallel" / script
    env = request.getfixturevalue(scheduler) if scheduler else os.environ
    cmd = str(path)
    if script == "queue.pl":  # Its built-in options name a resource of its authors' cluster.
        config = "command qsub -v PATH -cwd -S /bin/bash -j y\noption mem=* -l mem_free=$0\n"
        (tmp_path / "queue.conf").write_text(config)
        cmd += " --config queue.conf"
    (tmp_path / "JOBé/q/sync").mkdir(parents=True)  # Spares the scripts' wait for NFS.
    check_arguments_arrive(cmd, tmp_path, env, "JOBé/echo")
