"""The pretrained encoder, its head, and the default prior that is built on them."""

import inspect
import json
import os
import re
import socket
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import soundfile
import torch
from kaldiio import save_ark
from numba.core.codegen import get_host_cpu_features
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import hsm
from hsm.classifier import head
from hsm.classifier.sounds import other_sound
from hsm.features.conditions import whispered
from hsm.features.deltas import add_deltas
from hsm.features.windows import STEP, Windowed, at_frames
from hsm.frontends import whisper
from hsm.frontends.integers import floats, linear_layer
from hsm.frontends.operations import Operations
from hsm.frontends.weights import WHISPER_BASE
from hsm.io.ctm import read_ctm
from hsm.model import Model
from hsm.settings.values import SHIPPED_PRIORS
from tests.builders import bursts, load_features, write_folder, write_sound
from tests.conftest import ROOT, error_of, run

PRIOR = SHIPPED_PRIORS["encoder"]


@pytest.fixture(scope="module")
def flacs(corpora):
    return sorted(corpora.glob("targets/mboshi_dev/audio/*.flac"))


@pytest.fixture
def offline(tmp_path):
    """A machine that has no copy, and cannot get one."""
    names = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    return os.environ | names


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["numba", "torch"])
def test_the_blocks_are_those_of_transformers(encoder, monkeypatch, device):
    import transformers

    monkeypatch.setattr(Operations, "linear", staticmethod(floats))
    weights = WHISPER_BASE.load(encoder)
    ours = whisper.Whisper(weights, [2, 4], device)
    samples = (bursts(seconds=3) + 0.01 * np.random.default_rng(0).standard_normal(48_000))[:-1]
    spectrogram = ours.spectrogram(samples)

    theirs = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16_000)
    gain = (spectrogram - theirs["input_features"][0].T[:300])[2:-2]
    assert np.ptp(gain) < 1e-3
    assert np.allclose(ours.spectrogram(samples / 30), spectrogram, atol=1e-3)

    shape = {"d_model": 512, "encoder_attention_heads": 8, "encoder_ffn_dim": 2048}
    config = transformers.WhisperConfig(encoder_layers=4, max_source_positions=150, **shape)
    model = transformers.models.whisper.modeling_whisper.WhisperEncoder(config).eval()
    weights["embed_positions.weight"] = weights["embed_positions.weight"][:150]
    loaded = model.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
    assert loaded.missing_keys == ["layer_norm.weight", "layer_norm.bias"]
    with torch.no_grad():  # whose last layer is normalised, with no gain or shift as yet
        hidden = model(torch.from_numpy(spectrogram).T[None], output_hidden_states=True)
    second = torch.nn.functional.layer_norm(hidden.hidden_states[2], (512,))
    expected = torch.cat([second, hidden.last_hidden_state], dim=2)[0]
    np.testing.assert_allclose(ours(samples), expected, atol=2e-3)


def integer_layer_and_rows():
    random = np.random.default_rng(0)
    weight, bias, rows = (
        random.standard_normal(one, np.float32) for one in ((97, 201), 97, (31, 201))
    )
    rows[3], rows[4], rows[5], rows[6] = 0, 1000 * rows[4], -abs(rows[5]), 50 + rows[6]
    return linear_layer(weight, bias), rows, rows @ weight.T + bias


def test_integer_layers_round_each_row_on_its_own():
    layer, rows, expected = integer_layer_and_rows()
    found = layer(rows)
    assert (
        np.linalg.norm(found - expected, axis=1) <= 0.03 * np.linalg.norm(expected, axis=1)
    ).all()
    np.testing.assert_array_equal(layer(rows[7:9]), found[7:9])


@pytest.mark.parametrize("lacking", ["vnni", "avx512", "avx512|vnni"])
def test_older_processors_give_the_same_integers(lacking, tmp_path):
    features = re.sub(rf"\+(?=\w*({lacking}))", "-", get_host_cpu_features())
    older = {"NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    layer, rows, _ = integer_layer_and_rows()
    code = f"""import numpy as np; from hsm.frontends.integers import linear_layer
{inspect.getsource(integer_layer_and_rows)}
layer, rows, _ = integer_layer_and_rows(); np.save("{tmp_path}/found", layer(rows))"""
    run(sys.executable, "-c", code, env=os.environ | older)
    np.testing.assert_allclose(np.load(tmp_path / "found.npy"), layer(rows), 1e-5, 1e-4)


@pytest.mark.parametrize("seconds", [0.01, 13.99, 14, 24.5, 61])
def test_windows_cover_every_step_however_the_sound_arrives(seconds):
    samples, sizes = np.arange(round(16_000 * seconds), dtype=np.float32), []

    def encode(window):
        sizes.append(len(window))
        return np.column_stack([window[::STEP], np.full(len(window[::STEP]), window[0])])

    results = []
    for blocks in (1, 7):
        stream = Windowed(encode)
        for block in np.array_split(samples, blocks):
            stream.feed(block)
        results.append(stream.finish())
    np.testing.assert_array_equal(*results)
    np.testing.assert_array_equal(results[0][:, 0], samples[::STEP])
    assert max(sizes) <= 15 * 16_000


def test_rows_are_interpolated_to_the_centres_of_frames():
    milliseconds = at_frames(20 * np.arange(4, dtype=np.float32)[:, None], 8)
    assert milliseconds.ravel().tolist() == [5, 15, 25, 35, 45, 55, 60, 60]


def test_the_discriminants_are_scikit_learns_without_the_speakers(monkeypatch):
    monkeypatch.setattr(head, "_RIDGE", 0)
    random = np.random.default_rng(0)
    classes, speakers = np.tile(np.arange(5), 4000), np.arange(20_000) // 5000
    rows = random.standard_normal((5, 6))[classes] + random.standard_normal((20_000, 6))
    for speaker in range(4):
        rows[speakers == speaker] -= rows[(speakers == speaker) & (classes > 0)].mean(axis=0)
    voices = 5 * random.standard_normal((4, 6))
    directions, silence = head.discriminants(
        rows + voices[speakers], classes, speakers, np.arange(5)
    )

    expected = LinearDiscriminantAnalysis(solver="eigen").fit(rows, classes).scalings_[:, :4]
    expected /= (rows[classes > 0] @ expected).std(axis=0)
    np.testing.assert_allclose(abs(directions[:, :4]), abs(expected), atol=1e-3)
    np.testing.assert_allclose(silence, (rows[classes == 0] @ directions).mean(axis=0), atol=1e-3)


def test_without_a_copy_or_a_network_both_ways_out_are_named(offline, tmp_path):
    write_sound(tmp_path / "audio/a.wav")
    options = "--target", tmp_path / "audio", "--exp", tmp_path / "exp"
    with socket.socket() as closed:  # it is bound but not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        unreachable = offline | {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": endpoint}
        said = error_of("./run.sh", *options, env=unreachable)
    assert "--encoder DIR" in said and "--prior light" in said
    assert not (tmp_path / "exp/data").exists()


def test_other_weights_are_refused(encoder, tmp_path, refusal):
    weights = {f"model.encoder.{k}": one for k, one in WHISPER_BASE.load(encoder).items()}
    weights["model.encoder.layers.3.fc1.bias"] += 1e-3
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    command = "compute-feats", PRIOR, tmp_path, "ark:-", "--encoder"
    write_folder(tmp_path, wav_scp=f"a {write_sound(tmp_path / 'a.wav')}\n")
    assert "other weights" in (said := refusal(*command, tmp_path)) and "whisper-base" in said
    assert "has no model.safetensors" in refusal(*command, ROOT / "docs")


def test_features_depend_on_no_neighbour_and_only_they_pass_a_pipe(
    encoder, flacs, tmp_path, tool, refusal, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name, files in ("all", flacs[:6]), ("one", flacs[3:4]):
        write_folder(tmp_path / name, wav_scp="".join(f"{one.stem} {one}\n" for one in files))
        tool("compute-frames", PRIOR, name, f"ark:{name}.ark")
    ((key, alone),) = load_features("ark:one.ark").items()
    np.testing.assert_array_equal(alone, load_features("ark:all.ark")[key])

    tool("compute-feats", PRIOR, "all", "ark:feats")
    features = load_features("ark:feats")
    save_ark("small", features, compression_method=2)
    for name in ("feats", "small"):
        assert "Decoded 6" in tool("decode", PRIOR, f"ark:cat {name} |", "ctm")
    tool("compute-mfcc", "--num-ceps", 15, "all", "ark:mfcc")
    cepstra = load_features("ark:mfcc")
    save_ark("other", {key: add_deltas(one / one.std(axis=0)) for key, one in cepstra.items()})
    assert "not an encoder's outputs" in refusal("decode", PRIOR, "ark:cat other |", "ctm")


def test_a_folder_of_mboshi_with_music_and_whispers(encoder, flacs, offline, tmp_path):
    random, audio, exp = np.random.default_rng(5), tmp_path / "audio", tmp_path / "exp"
    for file in flacs[::8]:
        write_sound(audio / f"{file.stem}.wav", soundfile.read(file)[0])
    speech = soundfile.read(flacs[1])[0]
    time = np.arange(64_000) / 16_000
    notes = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 4, 2, 5]).repeat(8000) / 12)
    tune = sum(np.sin(2 * np.pi * notes * time * n) / n for n in range(1, 6)) * np.exp(-time % 0.5)
    write_sound(audio / "music.wav", np.r_[0.05 * tune, speech])
    write_sound(audio / "whisper.wav", whispered(speech, random))
    for number in range(4):
        write_sound(audio / f"other{number}.wav", 0.05 * other_sound(48_000, [], random))
    options = "--encoder", encoder, "--iterations", 6, "--nj", 2, "--speakers", "folder"
    run("./run.sh", "--target", audio, "--exp", exp, *options, env=offline)

    units = read_ctm(exp / "units.ctm")

    def spoken(key, start=0, end=99):
        inside = (one for one in units.get(key, []) if start <= one.start < end)
        return sum(one.end - one.start for one in inside if one.label != "sil")

    assert spoken("music", 0, 3.7) + sum(spoken(f"other{n}") for n in range(4)) < 0.3
    assert spoken("whisper") > 0.8 * spoken("music", 3.7) > 0.6

    wanted = {key: units[key] for key in (file.stem for file in flacs[::8])}
    lines = (flacs[0].parents[1] / "limsi.ctm").read_text().splitlines(keepends=True)
    (tmp_path / "ref").write_text("".join(one for one in lines if one.split()[0] in wanted))
    scores = json.loads(run("hsm-score", tmp_path / "ref", exp / "units.ctm").stdout)
    assert scores["nmi"] > 52 and scores["f_score"] > 62

    model = hsm.load(exp / "final.mdl", encoder=encoder)
    found = model.decode(*soundfile.read(flacs[0]))
    assert len({one.label for one in found} & {one.label for one in units[flacs[0].stem]}) > 8
    assert {"a", "i", "s", "m"} <= {symbols[0] for symbols in model.hints.values()}
    again = "--trained", exp / "final.mdl", "--target", audio, "--exp", tmp_path / "again"
    run("./run.sh", *again, "--speakers", "folder", "--stop-stage", 7)
    assert (tmp_path / "again/units.ctm").read_bytes() == (exp / "units.ctm").read_bytes()


def test_a_prior_is_trained_on_an_encoder_from_a_folder(tiny_corpus, offline, tmp_path):
    import transformers

    shape = {"d_model": 64, "encoder_attention_heads": 1, "decoder_attention_heads": 1}
    config = transformers.WhisperConfig(encoder_ffn_dim=64, decoder_layers=1, **shape)
    torch.manual_seed(0)
    transformers.WhisperModel(config).save_pretrained(tmp_path / "small")
    sources = " ".join(map(str, sorted((tiny_corpus / "sources").iterdir())[:2]))
    exp, options = tmp_path / "exp", ("--target", tiny_corpus / "target", "--stop-stage", 7)
    small = "--config", "tests/tiny.conf", "--front-end", "encoder", "--encoder", tmp_path / "small"
    run("./run.sh", "--sources", sources, "--exp", exp, *options, *small, env=offline)
    assert len({one.label for own in read_ctm(exp / "units.ctm").values() for one in own}) > 3
    weights = Model.load(exp / "final.mdl").front_end.weights
    assert weights == replace(weights, repository=None) != WHISPER_BASE
    trained = "--trained", exp / "final.mdl", "--exp", tmp_path / "again"
    assert "give --encoder" in error_of("./run.sh", *trained, *options)
