"""Which stages run, resume or are refused, on a recipe whose stages only write a word."""

import subprocess

import pytest

from tests.cluster.daemons import wait_until
from tests.conftest import ROOT, error_of, run

RECIPE = """
. "$1/common.sh"
. "$1/stages.sh"
shift
exp=exp stage= stop_stage= word=a prior= score= fail= hold=
option_names="stage stop_stage word prior score fail hold"
parse_options 0 0 "$@"
lock_experiment
work() {
  echo "$1"
  [ "$hold" != "$1" ] || (touch holding && read -r _)
  echo "$word" >>"exp/$1"
  [ "$fail" != "$1" ]
}
sources() { work prior.mdl; }
features() { work feats; }
train() { work final.mdl; }
scoring() { work scores; }
decode() { work ctm; }
[ -z "$prior" ] || run_stage 0 sources "" prior.mdl
run_stage 1 features "" feats
run_stage 2 train word final.mdl
[ -z "$score" ] || run_stage 3 scoring "" scores
run_stage 4 decode "" ctm
"""
COMMAND = "bash", "-c", RECIPE, "run.sh", ROOT / "steps/lib"


@pytest.fixture
def stages(tmp_path):
    """Runs the recipe, and returns the outputs that it made."""
    return lambda *options, **how: run(*COMMAND, *options, cwd=tmp_path, **how).stdout.split()


@pytest.fixture
def refused(tmp_path):
    return lambda *options: error_of(*COMMAND, *options, cwd=tmp_path)


def test_stage_and_stop_stage_rerun_what_they_name(stages, refused):
    assert stages("--stop-stage", 1) == ["feats"]
    assert "stage 2 (train) has not been finished" in refused("--stage", 4)
    assert stages() == ["final.mdl", "ctm"]
    assert stages() == []
    assert stages("--stage", 2, "--stop-stage", 2) == ["final.mdl"]
    assert stages() == ["ctm"]
    assert stages("--stage", 1) == ["feats", "final.mdl", "ctm"]


def test_a_failed_stage_resumes_unless_its_settings_changed(stages, tmp_path):
    for _ in range(2):
        stages("--fail", "final.mdl", status=1)
    assert (tmp_path / "exp/final.mdl").read_text() == "a\na\n"
    assert stages("--word", "b") == ["final.mdl", "ctm"]
    assert (tmp_path / "exp/final.mdl").read_text() == "b\n"


def test_finished_results_are_replaced_only_on_request(stages, refused, tmp_path):
    stages()
    assert "finished with word=a, not b; give --stage 2" in refused("--word", "b")
    assert "finished with word=a, not b" in refused("--word", "b", "--stage", 4)
    assert "would replace the finished stage 1" in refused("--prior", "yes")
    assert stages("--score", "yes") == ["scores", "ctm"]
    (tmp_path / "exp/final.mdl").rename(tmp_path / "moved")
    assert "would replace the finished stage 2" in refused("--word", "b")
    assert (tmp_path / "exp/ctm").read_text() == "a\n"
    assert len(stages("--prior", "yes", "--word", "b", "--stage", 0)) == 4


def test_files_that_no_run_made_are_left_alone(refused, tmp_path):
    (tmp_path / "exp").mkdir()
    (tmp_path / "exp/feats").write_text("mine")
    assert "exp/feats: was not made by a run here" in refused()
    assert (tmp_path / "exp/feats").read_text() == "mine"


def test_a_second_run_is_refused_and_waits_for_the_jobs_of_a_killed_one(refused, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([*COMMAND, "--hold", "feats"], **pipes) as first:
        wait_until((tmp_path / "holding").exists, "the first run")
        assert f"another run holds this lock (process {first.pid}" in refused()
        first.kill()
        first.wait()
        with subprocess.Popen(COMMAND, **pipes) as second:
            assert "waiting for the last jobs of a killed run" in second.stderr.readline()
            assert not (tmp_path / "exp/feats").exists()
            first.stdin.close()
            assert second.wait() == 0
