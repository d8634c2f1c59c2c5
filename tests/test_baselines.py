"""The VQ-VAE, k-means, pretrained layers, and other systems' frame rates."""

import json
import sys

import numpy as np
import pytest
import torch
import transformers
from scipy.spatial.distance import cdist
from sklearn.metrics import normalized_mutual_info_score

from hsm import descent
from hsm.baselines import vqvae
from hsm.frontends import wav2vec as pretrained
from hsm.inference.reader import ModelReader
from hsm.io.ctm import read_ctm
from hsm.model import Model
from hsm.scoring.frames import frame_labels
from tests.builders import bursts, load_features, save_features, write_folder, write_sound


@pytest.fixture
def speech(tmp_path):
    """Four sounds of 200 ms in noise, which begin with the first; and their labels."""
    random = np.random.default_rng(0)
    sounds, labels = 3 * random.normal(size=(4, 6)), {}
    for index in range(12):
        labels[f"utt{index:02}"] = np.repeat([0, *random.integers(0, 4, 9)], 20)[: 200 - index]
    features = {
        key: (sounds[one] + random.normal(size=(len(one), 6))).astype("f")
        for key, one in labels.items()
    }
    write_folder(tmp_path, utt2spk="".join(f"{key} {key[-1]}\n" for key in labels))
    return save_features(tmp_path / "feats.ark", features), np.concatenate(list(labels.values()))


def decoded(tool, model, feats):
    """The units of all frames, which must be their nearest centroids."""
    tool("decode", model, feats, model.with_suffix(".ctm"))
    loaded, segments = Model.load(model), read_ctm(model.with_suffix(".ctm"))
    numbers = {name: unit for unit, name in enumerate(loaded.topology.units)}
    units = np.concatenate([frame_labels(line, numbers, "") for line in segments.values()])
    rows, frames = (
        loaded.acoustic.natural_parameters,
        np.concatenate([x for _, x in ModelReader(feats, loaded)]),
    )
    nearest = cdist(frames, rows[:, : loaded.acoustic.dimension] / -2 / rows[0, -2]).argmin(axis=1)
    assert (units == nearest).mean() > 0.999
    assert all(
        a.label != b.label
        for line in segments.values()
        for a, b in zip(line, line[1:], strict=False)
    )
    return units


def test_kmeans_finds_clusters(speech, tmp_path, tool, refusal):
    feats, labels = speech
    tool("train-kmeans", "--centroids", 8, feats, tmp_path / "k.mdl")
    units = decoded(tool, tmp_path / "k.mdl", feats)
    assert normalized_mutual_info_score(labels, units, average_method="min") > 0.95
    assert set(labels[units == 0]) == {0}
    constant = save_features(tmp_path / "flat.ark", {"a": np.ones((99, 3), "f")})
    assert "too few different frames" in refusal("train-kmeans", constant, tmp_path / "k.mdl")


def test_the_vqvae_learns_and_resumes_to_the_same_bytes(
    speech, tmp_path, tool, refusal, monkeypatch
):
    feats, labels = speech
    monkeypatch.setattr(vqvae, "_STEPS_OF_AN_EPOCH", 20)
    command = (
        "train-vqvae",
        "--width",
        8,
        "--centroids",
        6,
        "--epochs",
        3,
        tmp_path / "utt2spk",
        feats,
    )
    tool(*command, tmp_path / "calm.mdl")
    units = decoded(tool, tmp_path / "calm.mdl", feats)
    assert normalized_mutual_info_score(labels, units) > 0.7
    assert (units[:200:2] == units[1:200:2]).all()
    encoder = Model.load(tmp_path / "calm.mdl").front_end.vq_encoder
    assert sum(name.endswith("weight_hh_l0_reverse") for name in encoder) == 5

    with monkeypatch.context() as stopping:
        stopping.setattr(descent.log, "info", lambda *_: sys.exit(143))
        tool(*command, tmp_path / "stopped.mdl", status=143)
    assert "resuming after epoch 1" in tool(*command, tmp_path / "stopped.mdl")
    assert (tmp_path / "stopped.mdl").read_bytes() == (tmp_path / "calm.mdl").read_bytes()
    assert "use --device cpu" in refusal(*command, "--device", "cuda:99", tmp_path / "gpu.mdl")


def test_our_adamw_is_torchs():
    inputs, results = torch.randn(8, 3, generator=torch.Generator().manual_seed(0)), []
    for ours in (True, False):
        torch.manual_seed(0)
        layer = torch.nn.Linear(3, 2)
        adam = torch.optim.AdamW(layer.parameters(), weight_decay=0.05)
        if ours:
            descent.Descent(layer, lambda _, f=layer: f(inputs).square().mean(), 1, 1, 0.3).run(
                5, (0.1, 0.1)
            )
        for step in () if ours else range(1, 6):
            adam.param_groups[0]["lr"] = 0.3 * step / 30
            adam.zero_grad()
            layer(inputs).square().mean().backward()
            adam.step()
        results.append(layer.weight.detach())
    torch.testing.assert_close(*results)


def tiny_model(folder, kind, **options):
    sizes = {
        "hidden_size": 16,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "conv_dim": [8] * 7,
    }
    config = transformers.AutoConfig.for_model(kind, num_hidden_layers=3, **sizes, **options)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("kind", "layer", "stable"),
    [("wav2vec2", 2, False), ("wav2vec2", 2, True), ("hubert", 0, False), ("wavlm", 3, True)],
)
def test_a_layer_is_the_whole_models_at_ten_ms(kind, layer, stable, tmp_path, tool):
    model, samples = (
        tiny_model(tmp_path / "model", kind, do_stable_layer_norm=stable),
        bursts(seconds=1),
    )
    data = write_folder(
        tmp_path / "data",
        wav_scp=f"a {write_sound(tmp_path / 'a.wav', samples, subtype='FLOAT')}\n",
    )
    tool("compute-layer", "--layer", layer, tmp_path / "model", data, f"ark:{tmp_path}/a.ark")
    # The model's frames are 400 samples long and 320 apart, so 40 more on each side centre them.
    centred = torch.tensor(np.pad(samples, 40), dtype=torch.float32)[None]
    expected = model(centred, output_hidden_states=True).hidden_states[layer][0].detach().numpy()
    np.testing.assert_allclose(
        load_features(f"ark:{tmp_path}/a.ark")["a"], expected.repeat(2, axis=0), atol=1e-4
    )


def test_long_speech_goes_in_windows(tmp_path, monkeypatch):
    tiny_model(tmp_path, "wav2vec2", feat_extract_norm="layer", num_conv_pos_embeddings=8)
    layer, samples = (
        pretrained.PretrainedLayer(str(tmp_path), 0, "cpu"),
        bursts(seconds=1.93).astype("f"),
    )
    whole = layer(samples)
    monkeypatch.setattr(pretrained, "_WINDOW_STEPS", 25)
    monkeypatch.setattr(pretrained, "_CONTEXT_STEPS", 5)
    assert len(whole) == 193
    np.testing.assert_allclose(layer(samples), whole, atol=1e-4)


def test_a_model_that_cannot_be_used_gets_one_line(tmp_path, refusal):
    tiny_model(tmp_path / "model", "hubert")
    transformers.BertConfig().save_pretrained(tmp_path / "text")
    rest = tmp_path, "ark:-"
    assert "has the layers 0 to 3" in refusal("compute-layer", tmp_path / "model", *rest)
    assert "is a bert model" in refusal("compute-layer", tmp_path / "text", *rest)
    assert "cannot be loaded" in refusal("compute-layer", tmp_path / "absent", *rest)


@pytest.mark.parametrize(
    ("name", "text", "rate"),
    [
        ("hyp", "u 7 7 3 3 3 9\n", 25),
        ("hyp", "u 7 7 3 3 3\n", 25),  # a partial last frame dropped leaves the third phone out
        ("hyp.jsonl", '{"file": "u", "units": [7, 7, 7, 7, 3, 3, 3, 3, 3, 3, 9, 9]}\n', 50),
    ],
)
def test_scores_at_other_frame_rates(name, text, rate, tmp_path, tool, capsys):
    write_folder(tmp_path, ref="u 1 0 0.08 a\nu 1 0.08 0.12 b\nu 1 0.2 0.07 c\n")
    (tmp_path / name).write_text(text)
    tool("score", "--frame-rate", rate, tmp_path / "ref", tmp_path / name)
    scores = json.loads(capsys.readouterr().out)
    assert (scores["precision"], scores["recall"]) == (100, 100 if "9" in text else 50)
