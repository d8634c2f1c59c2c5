"""The priors that ship, and the light one on real speech."""

import json

import numpy as np
import pytest
import soundfile
from kaldiio import save_ark

import hsm
from hsm.data.pool import split_name
from hsm.frontends.perceptron import Perceptron
from hsm.io.ctm import read_ctm
from hsm.model import Model
from hsm.settings.values import SHIPPED_PRIORS
from tests.builders import load_features, write_folder, write_sound
from tests.conftest import ROOT, error_of, run

PRIOR = ROOT / "hsm/priors/default.mdl"


@pytest.mark.parametrize("prior", sorted(ROOT.glob("hsm/priors/*.mdl")), ids=lambda path: path.stem)
def test_a_prior_is_small_and_has_no_test_language(prior):
    assert prior.stat().st_size <= 10_000_000
    languages = {split_name(unit)[0] for unit in Model.load(prior).topology.units[1:]}
    assert len(languages) == 12
    assert not languages & {"mboshi", "yoruba", "english", "an4", "timit", "czech", "dutch"}


def test_the_prior_has_the_default_settings():
    lines = (ROOT / "conf/default.conf").read_text().splitlines()
    defaults = {line.partition("#")[0].strip() for line in lines}
    prior = SHIPPED_PRIORS["encoder"]
    assert set(run("hsm-describe-model", prior).stdout.splitlines()[1:]) <= defaults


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
    options = "--prior", "light", "--units", 30, "--iterations", 6, "--adaptations", 1, "--nj", 1
    run("./run.sh", "--target", target, "--exp", exp, "--ref", tmp_path / "ref.ctm", *options)

    scores = json.loads((exp / "scores.json").read_text())
    assert scores["nmi"] > 34 and scores["f_score"] > 52 and scores["units"] == 30
    assert not np.array_equal(
        *(Model.load(one).front_end.network.tensors["bias0"] for one in (PRIOR, exp / "final.mdl"))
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


@pytest.fixture(scope="module")
def odd_speech(corpora, tmp_path_factory):
    """A data directory for each kind of sound."""
    speech = [
        soundfile.read(one)[0] for one in sorted(corpora.glob("targets/mboshi_dev/audio/*"))[:6]
    ]
    noise = np.random.default_rng(0).standard_normal
    changes = {
        "clean": lambda x: x,
        "noisy": lambda x: x + x.std() * noise(len(x)),
        "clipped": lambda x: np.sign(x) / 2,
        "silent": lambda x: 0 * x,
        "hiss": lambda x: 0.01 * noise(len(x)),
        "tone": lambda x: np.sin(np.arange(len(x)) / 9) / 2,
    }
    top = tmp_path_factory.mktemp("odd")
    for name, change in changes.items():
        paths = [write_sound(top / name / f"{n}.wav", change(x)) for n, x in enumerate(speech)]
        write_folder(top / name, wav_scp="".join(f"{one.stem} {one}\n" for one in paths))
    return top


@pytest.mark.parametrize("sound", ["clean", "noisy", "clipped", "silent", "hiss", "tone"])
def test_the_models_features_pass_through_a_pipe(odd_speech, sound, tmp_path, tool):
    tool("compute-feats", PRIOR, odd_speech / sound, f"ark:{tmp_path}/a.ark")
    save_ark(
        str(tmp_path / "small.ark"), load_features(f"ark:{tmp_path}/a.ark"), compression_method=2
    )
    for name in ("a", "small"):
        assert "Decoded 6" in tool(
            "decode", PRIOR, f"ark:cat {tmp_path}/{name}.ark |", tmp_path / "ctm"
        )


def test_other_features_are_refused_even_from_a_pipe(
    odd_speech, tmp_path, tool, refusal, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    tool("compute-mfcc", "--num-ceps", 40, "--num-mel-bins", 40, odd_speech / "clean", "ark:mfcc")
    tool(
        "compute-cmvn",
        "--utt2spk",
        write_folder(tmp_path, spk="".join(f"{n} a\n" for n in range(6))) / "spk",
        "ark:mfcc",
        "ark:cmvn",
    )
    tool("make-feats", "ark:cmvn", "ark:mfcc", "ark:deltas")
    assert "not the model's" in refusal("decode", PRIOR, "ark:cat deltas |", "ctm")

    tensors = Model.load(PRIOR).front_end.network.tensors
    Perceptron(tensors | {"weight3": tensors["weight3"][:, ::-1]}).save(tmp_path / "network")
    tool("make-feats", "--network", "network", "ark:cmvn", "ark:mfcc", "ark:other")
    assert "another network" in refusal("decode", PRIOR, "ark:cat other |", "ctm")

    tool("init-units", "ark:deltas", "hmm.mdl")
    tool("decode", "hmm.mdl", "ark:cat deltas |", "ctm")
    assert "not cepstra" in refusal("decode", "hmm.mdl", "ark:cat other |", "ctm")
    tool("compute-cmvn", "ark:mfcc", "ark:cmvn")
    tool("make-feats", "ark:cmvn", "ark:mfcc", "ark:unscaled")
    assert "not normalised by speaker" in refusal("decode", "hmm.mdl", "ark:cat unscaled |", "ctm")
