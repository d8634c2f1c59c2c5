"""What format version 1 stored opens whole.

format-1.tar.xz was written by commit 6fe8649, on 16 seconds of the demo's synthetic speech, with
the network's hidden layers cut to 24. `units` and `asr` are finished runs of the two recipes. For
each kind, `models` has a model, what it decoded, its statistics, and the model that they gave.
"""

import os
import tarfile

import numpy as np
import pytest

from hsm.data.directory import DataDirectory
from hsm.io.ctm import read_ctm
from hsm.model import Model, load_network
from hsm.recordings.catalogue import load_catalogue
from tests.builders import write_folder
from tests.conftest import ROOT, run
from tests.test_annotations import ann

TRAINABLE = ["hmm", "hshmm", "prior", "ml", "mmi", "embeddings"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(os.environ, "SPEECH", str(tmp_path / "speech"))
    return tmp_path


def units_of(path):
    """The phones b, v and z had no frames, so their Gaussians are equal and rounding picks one."""
    same = str.maketrans("vz", "bb")
    return {
        key: [(*one[:2], one.label.translate(same)) for one in line]
        for key, line in read_ctm(path).items()
    }


@pytest.mark.parametrize("kind", [*TRAINABLE, "kmeans", "vqvae", "hybrid"])
def test_a_model_decodes_as_it_did_and_is_saved_whole(old, tool, kind):
    features = dict(map(str.split, (old / "models/features.txt").read_text().splitlines()))[kind]
    Model.load(old / f"models/{kind}.mdl").save(old / "new.mdl")
    for model in (f"models/{kind}.mdl", "new.mdl"):
        tool("decode", model, features, "ctm")
        assert units_of("ctm") == units_of(f"models/{kind}.ctm")
    tool("compute-feats", "new.mdl", "data", "ark:feats.ark")
    tool("decode", "new.mdl", "ark:feats.ark", "ctm")
    assert units_of("ctm").keys() == DataDirectory.load(old / "data").utterances.keys()


@pytest.mark.parametrize("kind", TRAINABLE)
def test_its_statistics_give_the_same_next_model(old, tool, kind):
    tool("update", "--steps", 2, f"models/{kind}.mdl", f"models/{kind}.stats", "next.mdl")
    found, expected = Model.load(old / "next.mdl"), Model.load(old / f"models/{kind}.next")
    for name in ("natural_parameters", "log_transitions", "log_unit_weights"):
        ours, theirs = (getattr(one.acoustic, name) for one in (found, expected))
        assert np.linalg.norm(ours - theirs) <= 1e-3 * np.linalg.norm(theirs)
    assert (found.hints, found.decoding) == (expected.hints, expected.decoding)
    assert bool(found.hints) == (kind == "hshmm")


def test_a_network_file(old):
    assert (
        load_network(old / "models/network").digest == load_network(old / "models/prior.mdl").digest
    )


def test_a_finished_discovery_is_finished_and_goes_on(old):
    command = [ROOT / "run.sh", "--config", "tiny.conf", "--sources", "data", "--target", "data"]
    command += ["--exp", "units", "--nj", 1, "--report-speech", "false"]
    assert "stage" not in run(*command, cwd=old).stderr
    before = units_of("units/units.ctm")
    run(*command, "--stage", 7, cwd=old)
    assert units_of("units/units.ctm") == before and not list(old.glob("units/*.edited.*"))
    assert "stage 6" in run(*command, "--stage", 6, "--iterations", 3, cwd=old).stderr


def test_a_finished_recogniser_and_its_graph(old):
    command = [ROOT / "local/run_asr.sh", "--train", "data", "--test", "data", "--exp", "asr"]
    command += ["--prior", "units/prior.mdl", "--gaussians", 60, "--state-embeddings", 2, "--nj", 1]
    command += [
        f"--{one}=1"
        for one in ("ml-iterations", "mmi-iterations", "hybrid-epochs", "prior-iterations")
    ]
    finished = run(*command, cwd=old)
    assert "stage" not in finished.stderr and finished.stdout.count("WER") == 4
    assert run(*command, "--stage", 8, cwd=old).stdout == finished.stdout


def test_a_catalogue_keeps_its_offsets(tmp_path):
    entry = f'"name": "r", "audio": "/r.wav", "duration": 6, "annotations": ["{tmp_path}/r.eaf"]'
    write_folder(tmp_path, r_eaf=ann(r_wav=500), recordings_json=f'{{"r": {{{entry}}}}}')
    assert load_catalogue(tmp_path, None)["r"].annotations == [(f"{tmp_path}/r.eaf", 500)]
