"""The defaults, with the prior that ships, on real speech."""

import json

import numpy as np
import pytest
import soundfile

import hsm
from hsm.data.pool import split_name
from hsm.io.ctm import read_ctm
from hsm.model import Model
from tests.builders import write_folder
from tests.conftest import ROOT, error_of, run

PRIOR = ROOT / "hsm/priors/default.mdl"


def test_the_prior_is_small_and_has_no_test_language():
    assert PRIOR.stat().st_size <= 10_000_000
    languages = {split_name(unit)[0] for unit in Model.load(PRIOR).topology.units[1:]}
    assert len(languages) == 12
    assert not languages & {"mboshi", "yoruba", "english", "an4", "timit", "czech", "dutch"}


def test_the_prior_has_the_default_settings():
    lines = (ROOT / "conf/default.conf").read_text().splitlines()
    defaults = {line.partition("#")[0].strip() for line in lines}
    assert set(run("hsm-describe-model", PRIOR).stdout.splitlines()[1:]) <= defaults


@pytest.mark.parametrize("option", [("--model", "shmm"), ("--config", "conf/paper.conf")])
def test_a_model_that_the_prior_does_not_fit_is_refused(option, tmp_path):
    (tmp_path / "audio").mkdir()
    said = error_of("./run.sh", "--target", tmp_path / "audio", "--exp", tmp_path / "exp", *option)
    assert "was trained with" in said and "--sources" in said


def test_five_minutes_of_mboshi_without_speaker_labels(corpora, tmp_path):
    folder = corpora / "targets/mboshi_dev"
    files = sorted(folder.glob("audio/*.flac"))[::5]
    target = write_folder(tmp_path / "data", wav_scp="".join(f"{f.stem} {f}\n" for f in files))
    keys = {file.stem for file in files}
    lines = (folder / "kit.ctm").read_text().splitlines(keepends=True)
    (tmp_path / "ref.ctm").write_text("".join(one for one in lines if one.split()[0] in keys))
    exp = tmp_path / "exp"
    options = "--units", 30, "--iterations", 6, "--adaptations", 1, "--nj", 1
    run("./run.sh", "--target", target, "--exp", exp, "--ref", tmp_path / "ref.ctm", *options)

    scores = json.loads((exp / "scores.json").read_text())
    assert scores["nmi"] > 34 and scores["f_score"] > 55 and scores["units"] == 30
    assert not np.array_equal(
        *(Model.load(one).network["bias0"] for one in (PRIOR, exp / "final.mdl"))
    )

    # The adapted network travels in the model: to new data, and to Python.
    again = tmp_path / "again"
    run(
        "./run.sh",
        "--trained",
        exp / "final.mdl",
        "--target",
        target,
        "--exp",
        again,
        "--stop-stage",
        7,
    )
    assert (again / "units.ctm").read_bytes() == (exp / "units.ctm").read_bytes()
    found = {one.label for one in hsm.load(exp / "final.mdl").decode(*soundfile.read(files[0]))}
    expected = {one.label for one in read_ctm(exp / "units.ctm")[files[0].stem]}
    assert len(found & expected) > len(expected) / 2
