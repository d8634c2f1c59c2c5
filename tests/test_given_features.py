"""A researcher's own features, 20 ms apart, and the units that other programs then read."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import hsm
from hsm.data.directory import DataDirectory
from hsm.features.deltas import add_deltas
from hsm.features.extract import extract
from hsm.features.mfcc import Mfcc
from hsm.frontends.cepstral import Cepstra
from hsm.io.ctm import read_ctm
from hsm.model import Model
from tests.builders import load_features, random_features, save_features
from tests.conftest import error_of, run
from tests.projects import sheet
from tests.test_baselines import tiny_model

TINY = "--config", "tests/tiny.conf", "--nj", 1
GIVEN = *TINY, "--front-end", "given"


def with_features(source, folder, shift="0.02\r\n"):
    """Every other frame of cepstra, turned so that no column is the energy."""
    data = DataDirectory.load(source, transcribed=(source / "text").exists())
    data.save(folder)
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((39, 39)))[0].astype(np.float32)
    cepstra = extract(data, Cepstra(Mfcc()).extractor())
    save_features(
        folder / "feats.ark", {key: add_deltas(x - x.mean(0))[::2] @ turn for key, x in cepstra}
    )
    (folder / "frame_shift").write_text(shift)
    return folder


@pytest.fixture(scope="module")
def given(tiny_corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("given")
    target = with_features(tiny_corpus / "target", root / "target")
    sources = [
        with_features(one, root / one.name) for one in sorted(tiny_corpus.glob("sources/*"))[:2]
    ]
    reference, exp = tiny_corpus / "target/phones.ctm", root / "exp"
    inputs = "--sources", " ".join(map(str, sources)), "--target", target, "--ref", reference
    run(
        "./run.sh",
        *GIVEN,
        *inputs,
        "--exp",
        exp,
        "--units",
        9,
        "--iterations",
        5,
        "--subset-iterations",
        4,
    )
    return SimpleNamespace(exp=exp, target=target, reference=reference)


def test_times_follow_the_frame_shift(given):
    found, truth = read_ctm(given.exp / "units.ctm"), read_ctm(given.reference)
    for key, segments in truth.items():
        assert found[key][-1].end == pytest.approx(segments[-1].end, abs=0.031)
        assert all(round(100 * one.start) % 2 == 0 for one in found[key])
    assert Model.load(given.exp / "final.mdl").front_end.frame_shift == 0.02
    assert json.loads((given.exp / "scores.json").read_text())["nmi"] > 20
    assert not list(given.exp.glob("**/*.ark"))


def test_there_are_exactly_the_units_asked_for_each_with_a_column(given, tool, tmp_path):
    feats, model = f"scp:{given.target}/feats.scp", given.exp / "final.mdl"
    tool("decode", "--posteriors", f"ark:{tmp_path}/p.ark", model, feats, tmp_path / "ctm")
    assert (tmp_path / "ctm").read_text() == (given.exp / "units.ctm").read_text()
    frames = np.zeros(10)
    for start, end, label, _ in (*line for line in read_ctm(tmp_path / "ctm").values()):
        frames[0 if label == "sil" else int(label[1:])] += (end - start) / 0.02
    sums = np.concatenate(list(load_features(f"ark:{tmp_path}/p.ark").values())).sum(axis=0)
    assert frames[1:].all() and np.corrcoef(sums, frames)[0, 1] > 0.99
    loaded = Model.load(model)
    rows = loaded.parameters.rows(loaded.topology)
    np.testing.assert_allclose(rows, loaded.acoustic.natural_parameters, 1e-3, 1e-3)


def test_what_was_learned_comes_as_tables(given, tool, tmp_path):
    learned = hsm.inspect(given.exp)
    own = [
        one
        for line in read_ctm(given.exp / "units.ctm").values()
        for one in line
        if one.label == "u2"
    ]
    assert (learned.units[1]["unit"], learned.units[1]["count"]) == ("u2", len(own))
    assert learned.units[1]["mean_duration"] == pytest.approx(
        np.mean([b - a for a, b, *_ in own]), abs=1e-4
    )
    expected = hsm.inspect(given.exp / "final.mdl").units[1]
    assert expected["count"] == pytest.approx(len(own), rel=0.4)
    assert [one["language"] for one in learned.languages] == ["finnish", "hungarian", "target"]
    assert [one["iteration"] for one in learned.elbo] == [1, 2, 3, 4, 5]
    tool("inspect", given.exp, tmp_path)
    assert float(sheet(tmp_path / "units.csv")[1]["e8"]) == pytest.approx(
        learned.units[1]["embedding"][7], abs=1e-5
    )
    assert (tmp_path / "embeddings.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("model", ["hmm", "kmeans"])
def test_features_need_no_audio_and_no_prior(given, tmp_path, model):
    shutil.copytree(given.target, tmp_path / "data", ignore=shutil.ignore_patterns("wav.scp"))
    inputs = "--target", tmp_path / "data", "--exp", tmp_path / "exp", "--model", model
    assert "give --front-end given" in error_of("./run.sh", *TINY, *inputs)
    run("./run.sh", *GIVEN, *inputs)
    lines = read_ctm(tmp_path / "exp/units.ctm")
    assert Counter(line[0].label for line in lines.values()).most_common(1)[0][0] == "sil"
    assert (tmp_path / "exp/report.html").exists()


def test_by_default_given_features_are_not_merged_and_count_by_their_shift(given, tool, tmp_path):
    tool(
        "init-units",
        "--prior",
        given.exp / "prior.mdl",
        f"scp:{given.target}/feats.scp",
        tmp_path / "0.mdl",
    )
    start = Model.load(tmp_path / "0.mdl").parameters
    assert (start.loop.merging, start.acoustic_scale) == (None, 0.7)


def test_a_wrong_or_missing_shift_is_refused(given, tmp_path, refusal):
    shutil.copytree(given.target, tmp_path / "data", ignore=shutil.ignore_patterns("frame_shift"))
    inputs = "--target", tmp_path / "data", "--exp", tmp_path / "exp", "--model", "hmm"
    assert "a frame each 0.020 s, not 0.01" in run("./run.sh", *GIVEN, *inputs, status=1).stderr
    (tmp_path / "data/frame_shift").write_text("20")
    assert "must hold the seconds between frames" in error_of("./run.sh", *GIVEN, *inputs)
    (tmp_path / "data/frame_shift").write_text("0.01")
    feats = f"scp:{tmp_path}/data/feats.scp"
    assert "model's were 0.02 s" in refusal("decode", given.exp / "final.mdl", feats, "-")


def test_single_tools_take_a_shift_that_is_no_multiple_of_10_ms(tool, tmp_path):
    feats = save_features(tmp_path / "feats.ark", random_features())
    tool("init-units", "--max-units", 3, "--frame-shift", 0.0125, feats, tmp_path / "0.mdl")
    tool("decode", tmp_path / "0.mdl", feats, tmp_path / "ctm")
    assert read_ctm(tmp_path / "ctm")["utt1"][-1].end == pytest.approx(31 * 0.0125)


def test_a_prior_on_a_layer_of_a_pretrained_model(tiny_corpus, tmp_path):
    tiny_model(tmp_path / "model", "hubert")
    layer, target = ("--front-end", f"{tmp_path}/model:1"), ("--target", tiny_corpus / "target")
    sources = "--sources", tiny_corpus / "sources/swahili"
    assert "--sources" in error_of("./run.sh", *TINY, *layer, *target, "--exp", tmp_path / "exp")
    run("./run.sh", *TINY, *layer, *sources, *target, "--exp", tmp_path / "exp", "--stop-stage", 7)
    front_end = Model.load(tmp_path / "exp/final.mdl").front_end
    assert front_end.layers == [1] and not front_end.weights.is_whisper
    assert (
        len({one.label for line in read_ctm(tmp_path / "exp/units.ctm").values() for one in line})
        > 3
    )
