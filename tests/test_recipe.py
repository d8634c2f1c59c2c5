"""run.sh on a tiny corpus: killed, starved of disk, split otherwise, and on Slurm."""

import itertools
import random
import shutil
import time
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from benchmarks.kill_and_resume import run_or_kill, tiny_recipe
from hsm.experiment.discovery import Discovery
from tests.builders import write_folder
from tests.cluster.slurm import two_nodes  # noqa: F401
from tests.conftest import error_of, run


def results(exp):
    return [(exp / name).read_bytes() for name in ("units.ctm", "final.mdl", "scores.json")]


def litter(exp):
    return list(exp.glob("**/*.partial"))


@pytest.fixture(scope="module")
def hmm(tiny_corpus, tmp_path_factory):
    """A finished run, which the tests leave as it is."""
    exp = tmp_path_factory.mktemp("hmm")
    run(*tiny_recipe(tiny_corpus, exp, "hmm"))
    assert len({line.split()[4] for line in (exp / "units.ctm").read_text().splitlines()}) > 3
    return SimpleNamespace(exp=exp, command=tiny_recipe(tiny_corpus, exp, "hmm"))


def test_killed_runs_end_with_the_same_bytes(tiny_corpus, tmp_path, hmm):
    calm, killed = tmp_path / "calm", tmp_path / "killed"
    started = time.monotonic()
    run(*tiny_recipe(tiny_corpus, calm, "hshmm"))
    seconds, moments = time.monotonic() - started, random.Random(0)

    command = tiny_recipe(tiny_corpus, killed, "hshmm")
    stages = [
        run_or_kill(command, killed, seconds * moments.uniform(0.05, 0.25), group)
        for group in (True, True, False, True, True, False, True)
    ]
    assert any(stages)
    run(*command)
    assert results(killed) == results(calm)
    assert not litter(killed)


def test_more_jobs_and_an_odd_folder_give_the_same_bytes(hmm, tmp_path):
    exp = tmp_path / 'it\'s $HOME, "mbòshi" JOB [1]'
    run(*hmm.command, "--exp", exp, "--nj", 3)
    assert results(exp) == results(hmm.exp)


def test_two_slurm_nodes_give_the_same_bytes_in_few_submissions(hmm, tmp_path, two_nodes):  # noqa: F811
    (environment, on_head), exp = two_nodes, tmp_path / "exp"
    note = f'echo "$SLURM_ARRAY_JOB_ID $SLURMD_NODENAME" >>{tmp_path}/jobs;'
    (tmp_path / "site.toml").write_text(
        f"scheduler = 'slurm'\npoll_seconds = 0.3\nprefix = '{note}'"
    )
    launcher = f"hsm-launch --config {tmp_path}/site.toml"
    run(
        *on_head,
        *hmm.command,
        "--exp",
        exp,
        "--nj",
        2,
        "--cmd",
        launcher,
        env=environment,
        timeout=400,
    )
    assert results(exp) == results(hmm.exp)
    arrays, nodes = map(
        set, zip(*map(str.split, (tmp_path / "jobs").read_text().splitlines()), strict=True)
    )
    assert len(arrays) == 9 and nodes == {"node1", "node2"}


def test_a_full_disk_loses_nothing(hmm, small_disk):
    exp, filler = small_disk / "exp", small_disk / "filler"
    command = [*hmm.command, "--exp", exp]
    for room in itertools.count(0, 75_000):
        filler.write_bytes(bytes(max(shutil.disk_usage(small_disk).free - room, 0)))
        done = run("bash", "-c", '"$@" || echo failed', "run", *command)
        filler.unlink()
        assert not litter(exp)
        if "failed" not in done.stdout:
            break
        assert "No space" in done.stderr or "disk full" in done.stderr, done.stderr
    assert room > 80_000
    assert results(exp) == results(hmm.exp)


def test_a_finished_run_is_kept_when_options_change(hmm):
    before = (hmm.exp / "final.mdl").stat().st_mtime_ns
    assert "stage" not in run(*hmm.command).stderr
    assert "finished with seed=0, not 1" in error_of(*hmm.command, "--seed", 1)
    assert (hmm.exp / "final.mdl").stat().st_mtime_ns == before


def test_changed_audio_is_noticed_and_a_failed_job_names_its_log(hmm, tmp_path):
    audio, noise = tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 16_000)
    soundfile.write(audio, noise, 16_000)
    target = write_folder(tmp_path / "target", wav_scp=f"a cat {audio} |\n")
    command = *hmm.command, "--target", target, "--exp", tmp_path / "exp", "--stop-stage", 4
    run(*command)
    soundfile.write(audio, -noise, 16_000)
    assert "a target that has changed since" in error_of(*command)

    audio.unlink()
    last = run(*command, "--stage", 4, status=None).stderr.splitlines()[-1]
    log = tmp_path / "exp/data/target/log/mfcc.1.log"
    assert "job 1 failed" in last and last.endswith(f"(log: {log})")
    assert "No such file" in last and "No such file" in log.read_text()


def test_training_goes_on_from_its_last_iteration_unless_its_inputs_changed(hmm, tmp_path):
    data = write_folder(tmp_path / "data")
    for name in ("feats.scp", "utt2num_frames"):
        shutil.copy2(hmm.exp / "data/target" / name, data)
    shutil.copy(hmm.exp / "units/0.mdl", tmp_path)
    command = "steps/train.sh", data, tmp_path, "--iterations"
    run(*command, 1)
    first_log = (tmp_path / "log/acc.1.1.log").stat().st_mtime_ns
    assert "resuming after iteration 1" in run(*command, 2).stderr
    assert (tmp_path / "log/acc.1.1.log").stat().st_mtime_ns == first_log
    assert len((tmp_path / "elbo.txt").read_text().splitlines()) == 2
    assert "must be a whole number" in error_of(*command, -1)
    assert "other inputs or options" in error_of(*command, 3, "--seed", 5)
    (data / "feats.scp").write_text("".join((data / "feats.scp").read_text().splitlines(True)[1:]))
    assert "other inputs or options" in error_of(*command, 3)


def test_a_rerun_removes_what_the_run_made_and_nothing_else(tiny_corpus, tmp_path):
    command = [*tiny_recipe(tiny_corpus, tmp_path, "hshmm"), "--adaptations", 2]
    run(*command)
    names = "units/my.mdl decode/split/notes data/target/text data/target/feats.bak search/0/log/a"
    own = {tmp_path / name for name in names.split()}
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    before = results(tmp_path)
    run(*command, "--stage", 4)
    assert results(tmp_path) == before and all(path.read_text() == "mine" for path in own)

    values = defaultdict(str, prior="yes")
    made = {path for stage in Discovery.stages(values) for path in stage.files_in(tmp_path)}
    kept = ("stages", "eaf", "textgrid", "export")
    left = {path for path in tmp_path.rglob("*") if path.is_file()} - made
    assert {path for path in left if path.relative_to(tmp_path).parts[0] not in kept} == own


@pytest.mark.parametrize("how", ["mv", "cp -r"])
def test_a_moved_experiment_reads_its_own_features(hmm, tiny_corpus, tmp_path, how):
    """Its recordings lie inside it, and other speech then takes its old place."""
    old, new = tmp_path / "old", tmp_path / "new"
    shutil.copytree(tiny_corpus / "target/audio", old / "tapes")
    command = ["./run.sh", "--trained", hmm.exp / "final.mdl", "--nj", 1]
    run(*command, "--target", old / "tapes", "--exp", old)
    units = (old / "units.ctm").read_bytes()
    run(*how.split(), old, new)
    shutil.rmtree(old, ignore_errors=True)
    run(*command, "--target", tiny_corpus / "sources/swahili", "--exp", old, "--stop-stage", 6)

    run("hsm-decode", new / "final.mdl", f"scp:{new}/data/target/feats.scp", tmp_path / "ctm")
    assert (tmp_path / "ctm").read_bytes() == (new / "decode/utterances.ctm").read_bytes()
    run("hsm-make-report", new, tmp_path / "report.html")
    run(*command, "--target", new / "tapes", "--exp", new, "--stage", 7)
    assert (new / "units.ctm").read_bytes() == units
    assert str(old) not in (new / "data/target/feats.scp").read_text()  # for Kaldi's tools


def test_a_setting_that_the_model_ignores_is_named(hmm, tmp_path):
    said = run(
        *hmm.command, "--config", "", "--vqvae-width", 3, "--stop-stage", 4, "--exp", tmp_path
    ).stderr
    assert "run.sh: this run has no use for --vqvae-width\n" in said


def test_the_server_blames_memory_only_for_a_kill(tmp_path):
    script = '. steps/lib/common.sh; hsm-serve() { read -rn 1; return "$status"; }; '
    script += 'status=$1; short_job "$2" hsm-x'
    for status, expected in ((137, "lack of memory"), (139, "ended with status 139")):
        (tmp_path / "log.1.log").touch()
        assert expected in error_of("bash", "-c", script, "step.sh", status, tmp_path / "log")
