"""Kaldi's programs read our archives, we read theirs, and both make the same features."""

import numpy as np
import pytest

from hsm.features.deltas import add_deltas
from hsm.io.archive import write_archive
from hsm.io.audio import read_audio
from tests.builders import load_features, random_features, save_features, write_folder, write_sound
from tests.conftest import require_program, run

FEATURES = random_features(0, (20, 1, 300), 13)


@pytest.fixture(autouse=True)
def kaldi():
    require_program("copy-feats")


def assert_same(found, expected, tolerance=0.0):
    assert list(found) == list(expected)
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=0, atol=tolerance)


def test_kaldi_reads_our_archives(tmp_path):
    ours = save_features(tmp_path / "a.ark", FEATURES)
    for wspecifier in (f"ark,t:{tmp_path}/a.txt", f"ark,f:| gzip >{tmp_path}/a.gz"):
        with write_archive(wspecifier) as write:
            for key, matrix in FEATURES.items():
                write(key, matrix)
    others = f"scp:{tmp_path}/a.scp", f"ark:{tmp_path}/a.txt", f"ark:gunzip <{tmp_path}/a.gz |"
    for rspecifier in (ours, *others):
        run("copy-feats", rspecifier, f"ark:{tmp_path}/copy.ark")
        assert (tmp_path / "copy.ark").read_bytes() == (tmp_path / "a.ark").read_bytes()


@pytest.mark.parametrize(
    ("program", "flags"),
    [
        ("copy-feats", "ark,scp"),
        ("copy-feats", "ark,scp,t"),
        *((f"copy-feats --compress --compression-method={n}", "ark,scp") for n in (1, 2, 3, 5)),
        ("compute-cmvn-stats", "ark,scp"),  # doubles
    ],
)
def test_we_read_kaldis_archives_as_kaldi_does(tmp_path, program, flags):
    ours = save_features(tmp_path / "a.ark", FEATURES)
    run(*program.split(), ours, f"{flags}:{tmp_path}/k.ark,{tmp_path}/k.scp")
    expected = load_features(f"ark:copy-feats ark:{tmp_path}/k.ark ark:- |")
    assert list(expected) == list(FEATURES)
    for rspecifier in ("ark:{}/k.ark", "scp:{}/k.scp", "ark,s,cs,o,p,t,b,bg:cat {}/k.ark |"):
        assert_same(load_features(rspecifier.format(tmp_path)), expected, 2e-5)


@pytest.mark.parametrize("selection", ["3:5", "0:19,2:4", ":,12:12", "15:21"])
def test_scp_ranges_are_kaldis(tmp_path, selection):
    save_features(tmp_path / "a.ark", FEATURES)
    (tmp_path / "part.scp").write_text(f"utt0 {tmp_path}/a.ark:5[{selection}]\n")
    expected = load_features(f"ark:copy-feats scp:{tmp_path}/part.scp ark:- |")
    assert 0 < expected["utt0"].size < FEATURES["utt0"].size
    assert_same(load_features(f"scp:{tmp_path}/part.scp"), expected)


@pytest.mark.parametrize(("ceps", "bins"), [(13, 23), (40, 40)])
def test_mfccs_are_kaldis(corpora, tmp_path, tool, ceps, bins):
    files = sorted((corpora / "targets/mboshi_dev/audio").iterdir())[:8]
    speech = np.concatenate([read_audio(str(file), 16_000) for file in files])
    sounds = {"long": speech, "odd": speech[:8079], "silent": 0 * speech[:4000]}
    wav_scp = "".join(
        f"{key} {write_sound(tmp_path / f'{key}.wav', one)}\n" for key, one in sounds.items()
    )
    data = write_folder(tmp_path / "data", wav_scp=wav_scp)
    options = f"--num-ceps={ceps} --num-mel-bins={bins}"
    tool("compute-mfcc", *options.split(), data, f"ark:{tmp_path}/ours.ark")
    options += " --snip-edges=false --dither=0 --use-energy=false"
    expected = load_features(f"ark:compute-mfcc-feats {options} scp:{data}/wav.scp ark:- |")
    assert_same(load_features(f"ark:{tmp_path}/ours.ark"), expected, 5e-3)


def test_deltas_are_kaldis(tmp_path):
    ours = save_features(tmp_path / "a.ark", FEATURES)
    found = {key: add_deltas(matrix) for key, matrix in FEATURES.items()}
    assert_same(found, load_features(f"ark:add-deltas {ours} ark:- |"), 1e-5)


def test_normalisation_is_kaldis(tmp_path, tool):
    features = {key: 3 * one + 7 for key, one in random_features(0, (40, 90), 13).items()}
    mfcc, cmvn = save_features(tmp_path / "mfcc.ark", features), f"ark:{tmp_path}/cmvn.ark"

    def ours():
        tool("make-feats", cmvn, mfcc, f"ark:{tmp_path}/feats.ark")
        return load_features(f"ark:{tmp_path}/feats.ark")

    def kaldis(options):
        return load_features(
            f"ark:apply-cmvn {options} {cmvn} {mfcc} ark:- | add-deltas ark:- ark:- |"
        )

    run("compute-cmvn-stats", mfcc, cmvn)
    assert_same(ours(), kaldis("--norm-vars"), 1e-4)
    without_means = kaldis("")
    tool("compute-cmvn", mfcc, cmvn)
    assert_same(ours(), without_means, 1e-4)
    (tmp_path / "utt2spk").write_text("utt0 s\nutt1 s\n")
    tool("compute-cmvn", "--utt2spk", tmp_path / "utt2spk", mfcc, cmvn)
    assert_same(ours(), kaldis("--norm-vars"), 1e-4)
