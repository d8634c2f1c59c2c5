"""VQ-wav2vec and ResDAVEnet-VQ, from small checkpoints in their authors' layout."""

import argparse
import os

import numpy as np
import pytest
import torch
from torch import nn

from hsm.frontends.codes import Codes
from hsm.io.ctm import read_ctm
from tests.builders import bursts, write_folder, write_sound


def save_as_in_2020(contents, path):
    torch.save(contents, path, _use_new_zipfile_serialization=False)
    return path


def vq_wav2vec(path, **extra):
    """Returns its codes as torch's own layers give them."""
    torch.manual_seed(0)
    shapes = [(8, 10, 5), (8, 8, 4), (8, 4, 2), (8, 4, 2), (8, 4, 2)]
    model = nn.ModuleDict({"feature_extractor": nn.Module(), "vector_quantizer": nn.Module()})
    model.feature_extractor.conv_layers = layers = nn.Sequential()
    for inputs, (size, width, stride) in zip([1, 8, 8, 8, 8], shapes, strict=True):
        convolution = nn.Conv1d(inputs, size, width, stride, bias=False)
        layers.append(nn.Sequential(convolution, nn.Identity(), nn.GroupNorm(1, size), nn.GELU()))
    logits = nn.Sequential(nn.Sequential(nn.Linear(8, 16), nn.GELU()), nn.Linear(16, 2 * 20))
    model.vector_quantizer.weight_proj = logits
    options = {"vq_type": "gumbel", "vq_groups": 2, "vq_depth": 2, "activation": "gelu"}
    options |= {
        "conv_feature_layers": "[(8, 10, 5), (8, 8, 4)] + [(8, 4, 2)] * 3",
        "log_compression": True,
    }
    save_as_in_2020(
        {"args": argparse.Namespace(**options), "model": model.state_dict(), **extra}, path
    )
    return lambda x: (
        logits(layers(torch.tensor(x)[None, None])[0].T.abs().log1p()).view(-1, 2, 20).argmax(2)
    )


def test_vq_wav2vec_writes_its_codes_and_runs_nothing_in_the_file(tmp_path, tool):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    expected = vq_wav2vec(tmp_path / "model.pt", extra_state={"meters": Trap()})
    samples = bursts().astype(np.float32)
    write_folder(
        tmp_path, wav_scp=f"a {write_sound(tmp_path / 'a.wav', samples, subtype='FLOAT')}\n"
    )
    tool("write-codes", tmp_path / "model.pt", tmp_path, tmp_path / "ctm")
    found = [
        one.label
        for one in read_ctm(tmp_path / "ctm")["a"]
        for _ in range(round(100 * (one.end - one.start)))
    ]
    labels = [f"{first}_{second}" for first, second in expected(samples).tolist()]
    assert len(found) == 150 and found[: len(labels)] == labels and len(set(labels)) > 3
    assert not (tmp_path / "ran").exists()


def resdavenet_weights():
    torch.manual_seed(0)
    weights = {}

    def unit(convolution, norm, *shape):
        weights[f"{convolution}.weight"] = torch.randn(shape) / np.prod(shape[1:]) ** 0.5
        weights.update(
            {f"{norm}.{name}": one for name, one in nn.BatchNorm2d(4).state_dict().items()}
        )

    unit("conv1", "bn1", 4, 1, 40, 1)
    for block in ("layer1.0", "layer1.1", "layer2.0"):
        for number in (1, 2):
            unit(f"{block}.conv{number}", f"{block}.bn{number}", 4, 4, 1, 9)
        if block.endswith("0"):
            unit(f"{block}.downsample.0", f"{block}.downsample.1", 4, 4, 1, 1)
    weights |= {f"quant{layer}._embedding.weight": 30 * torch.rand(300, 4) for layer in (2, 3)}
    return {f"module.{name}": one for name, one in weights.items()}


@pytest.mark.parametrize(("layer", "frames"), [(2, 2), (3, 4)])
def test_resdavenet_has_each_layers_rate(tmp_path, layer, frames):
    (tmp_path / "models").mkdir()
    save_as_in_2020(resdavenet_weights(), tmp_path / "models/best_audio_model.pth")
    codes = Codes(tmp_path, layer, "cpu")(bursts().astype(np.float32))[:, 0]
    assert len(codes) == 150 and np.gcd.reduce(np.flatnonzero(np.diff(codes)) + 1) == frames


def test_other_files_and_layers_are_refused(tmp_path, refusal):
    path = save_as_in_2020(resdavenet_weights(), tmp_path / "model.pth")
    assert "quantises: [2, 3]" in refusal("write-codes", "--layer", 1, path, tmp_path, "-")
    path.write_bytes(path.read_bytes()[:-100])
    assert "not a whole torch checkpoint" in refusal("write-codes", path, tmp_path, "-")
    torch.save({"model": {}}, path)
    assert "not a checkpoint of VQ-wav2vec" in refusal("write-codes", path, tmp_path, "-")
