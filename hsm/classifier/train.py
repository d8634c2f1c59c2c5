"""Train the classifier, and turn its bottleneck into the front end."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor, nn

from hsm.classifier.examples import Examples
from hsm.classifier.perceptron import BATCH, class_means, exported, imported, outputs_of, perceptron
from hsm.classifier.perturb import Perturber
from hsm.descent import Descent
from hsm.device import torch_device
from hsm.errors import HsmError
from hsm.frontends.perceptron import Perceptron
from hsm.io.tensors import Tensors, checksum

_OFFSETS = (-13, -9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9, 13)
_CEPSTRA = 20  # higher ones show the pitch, and so the speaker
_HIDDEN = (320, 320, 320)
_BOTTLENECK = 32
_OUTPUTS = 16  # its most discriminant directions
_LEARNING_RATE = 3e-3


class Classifier(NamedTuple):
    body: nn.Sequential
    head: nn.Linear  # from the bottleneck to a logit for each class, without its prior
    inputs: Tensors  # the projection and the offsets of a `Perceptron`


def train_front_end(
    examples: Examples,
    *,
    start: Perceptron | None = None,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Perceptron:
    body, _, inputs = train_classifier(
        examples, start=start, epochs=epochs, seed=seed, device=device, checkpoint=checkpoint
    )
    outputs = outputs_of(
        body, examples.inputs(_input_projection(examples, start), inputs["offsets"])
    )
    directions = _discriminant_directions(outputs, examples.classes[examples.sample])
    return Perceptron(inputs | exported(body, directions, -outputs.mean(axis=0) @ directions))


def train_classifier(
    examples: Examples,
    *,
    bottleneck: int = _BOTTLENECK,
    perturbation: float = 1.0,
    start: Perceptron | None = None,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Classifier:
    """From random weights, or from the hidden layers of `start`."""
    if examples.mfcc.num_mel_bins < _CEPSTRA:
        raise HsmError(f"the network needs at least {_CEPSTRA} mel bins, with as many cepstra")
    where = torch_device(device)
    spectra, frames, classes, languages = (
        torch.from_numpy(one).to(where)
        for one in (examples.spectra, examples.frames, examples.classes, examples.languages)
    )
    # Added to the logits, so that the network need not tell the languages apart.
    log_shares = torch.from_numpy(examples.log_class_shares()).to(spectra)
    offsets, projection = np.array(_OFFSETS), _input_projection(examples, start)
    perturber = Perturber(
        examples.mfcc,
        spectra,
        offsets,
        projection,
        strength=perturbation,
        noisy_share=perturbation / 2,
    )

    torch.manual_seed(seed)
    body = perceptron([len(_OFFSETS) * _CEPSTRA, *_HIDDEN, bottleneck])
    if start:
        body[:-1].load_state_dict(imported(start.layers)[:-1].state_dict())
    head = nn.Linear(bottleneck, log_shares.shape[1])
    classifier = nn.Sequential(body, head).to(where)

    def loss(batch: Tensor) -> Tensor:
        logits = classifier(perturber(frames[batch])) + log_shares[languages[batch]]
        return nn.functional.cross_entropy(logits, classes[batch])

    job = checksum({"epochs": epochs, "seed": seed}, {"in": projection, "out": examples.classes})
    Descent(classifier, loss, len(frames), BATCH, _LEARNING_RATE).run_epochs(
        epochs, len(frames), seed=seed, checkpoint=checkpoint, job=job
    )
    inputs = {"projection": np.linalg.inv(examples.mfcc.cosines) @ projection, "offsets": offsets}
    return Classifier(body, head, inputs)


def _input_projection(examples: Examples, start: Perceptron | None) -> np.ndarray:
    """(bins, K) The DCT, half whitened: low cepstra keep more weight than high ones."""
    if start:
        if len(start.tensors["projection"]) != examples.mfcc.num_mel_bins:
            raise HsmError("the network to start from reads another number of mel bins")
        return examples.mfcc.cosines @ start.tensors["projection"]
    cosines = examples.mfcc.cosines[:, :_CEPSTRA]
    cosines = cosines / np.linalg.norm(cosines, axis=0)
    deviations = (examples.spectra[examples.frames[examples.sample]] @ cosines).std(axis=0)
    return (cosines / np.sqrt(3 * deviations + 1e-6)).astype(np.float32)


def _discriminant_directions(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The best first; within a class they are uncorrelated, which suits diagonal Gaussians."""
    within = np.cov((values - class_means(values, classes)[classes]).T)
    directions = scipy.linalg.eigh(np.cov(values.T), within + 1e-9 * np.eye(len(within)))[1]
    return directions[:, ::-1][:, :_OUTPUTS]
