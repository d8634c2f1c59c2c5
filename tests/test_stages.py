"""Which stages run, resume or are refused, on a recipe whose stages only write a word."""

import subprocess

import pytest

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment
from hsm.experiment.plan import Plan
from hsm.experiment.reference import reference_files
from hsm.experiment.stage import Stage
from tests.cluster.daemons import wait_until
from tests.conftest import ROOT, error_of, run


@pytest.fixture
def stages(tmp_path):
    """Runs the recipe, and returns the outputs that it made."""

    def call(word="a", prior=False, score=False, fail="", **options):
        values = dict.fromkeys(["stage", "stop_stage", "redo_changed"], "") | {
            "word": word,
            "lm": "a",
        }
        recipe = [
            Stage("0", "sources", "", "", ["prior"], wanted=prior),
            Stage("1", "features", "", "", ["feats"]),
            Stage("2", "train", "word", "0 1", ["model"], trains=True),
            Stage("3", "score", "lm", "2", ["scores"], wanted=score),
            Stage("4", "decode", "", "2", ["ctm"]),
        ]
        plan = Plan(Experiment(tmp_path), recipe, values | {k: str(v) for k, v in options.items()})
        made = []
        for stage in plan.stages_to_run():
            plan.begin(stage.key)
            made += stage.results
            with (tmp_path / made[-1]).open("a") as file:
                file.write(word)
            if made[-1] == fail:
                break
            plan.exp.finish(stage)
        return made

    return call


@pytest.fixture
def refused(stages):
    def call(**options):
        with pytest.raises(HsmError) as caught:
            stages(**options)
        return str(caught.value)

    return call


def test_stage_and_stop_stage_rerun_what_they_name(stages, refused):
    assert stages(stop_stage=1) == ["feats"]
    assert "stage 2 (train) has not been finished" in refused(stage=4)
    assert stages() == ["model", "ctm"]
    assert stages() == []
    assert stages(stage=2, stop_stage=2) == ["model"]
    assert stages() == ["ctm"]
    assert stages(stage=0) == ["feats", "model", "ctm"]


def test_a_failed_stage_resumes_unless_its_settings_changed(stages, tmp_path):
    for _ in range(2):
        stages(fail="model")
    assert (tmp_path / "model").read_text() == "aa"
    assert stages(word="b") == ["model", "ctm"]
    assert (tmp_path / "model").read_text() == "b"


def test_finished_results_are_replaced_only_on_request(stages, refused, tmp_path):
    stages()
    assert "finished with word=a, not b; give --stage 2" in refused(word="b")
    assert "finished with word=a, not b" in refused(word="b", stage=4)
    assert "would replace the finished stage 2" in refused(prior=True)
    (tmp_path / "model").rename(tmp_path / "moved")
    assert "finished with word=a" in refused(word="b")
    assert (tmp_path / "ctm").read_text() == "a"
    assert len(stages(prior=True, word="b", stage=0)) == 4


def test_a_changed_setting_redoes_only_what_depends_on_it(stages):
    stages()
    assert stages(score=True) == ["scores"]
    assert stages(score=True, lm="b", stage=3) == ["scores"]
    assert stages(score=True, lm="b", stage=3) == ["scores", "ctm"]
    assert stages(score=True, word="b", redo_changed="true") == ["model", "scores", "ctm"]


def test_files_that_no_run_made_are_left_alone(refused, tmp_path):
    (tmp_path / "feats").write_text("mine")
    assert "feats: was not made by a run here" in refused()
    assert (tmp_path / "feats").read_text() == "mine"


def test_a_second_run_is_refused_and_waits_for_the_jobs_of_a_killed_one(tmp_path):
    script = '. "$1"; exp=exp; open_experiment; (touch "$2" && { read -r _ || true; })'
    command = "bash", "-c", script, "run.sh", ROOT / "steps/lib/recipe.sh"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen(
        [*command[:2], f"{script}; true", *command[3:], "first"], **pipes
    ) as first:
        wait_until((tmp_path / "first").exists, "the first run")
        said = error_of(*command, "second", cwd=tmp_path)
        assert f"another run holds this lock (process {first.pid}" in said
        first.kill()
        first.wait()
        with subprocess.Popen([*command, "second"], **pipes) as second:
            assert "waiting for the last jobs of a killed run" in second.stderr.readline()
            assert not (tmp_path / "second").exists()
            first.stdin.close()
            second.stdin.close()
            assert second.wait() == 0


def test_the_reference_page_and_conf_are_those_of_the_table():
    for path, text in reference_files().items():
        assert path.read_text() == text, "run python -m hsm.experiment.reference"


def test_the_recipe_a_step_and_a_tool_show_one_default():
    for command in ("./run.sh", "steps/find_units.sh", "hsm-init-units"):
        assert "0.35; without a prior, 1]" in " ".join(run(command, "--help").stdout.split())
