"""Fit what follows the pretrained encoder: discriminants of the phones, and a speech detector."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import scipy.linalg

from hsm.acoustic import Topology
from hsm.classifier.detector import Scenes
from hsm.classifier.examples import classes_and_languages
from hsm.classifier.perceptron import class_means
from hsm.errors import HsmError
from hsm.features.mfcc import Mfcc
from hsm.features.windows import STEP, Windowed
from hsm.frontends.cepstral import CEPSTRA
from hsm.frontends.encoder import Encoder
from hsm.frontends.weights import weights_in, weights_named
from hsm.settings.values import layer_named

_LAYERS = [2, 3, 4]
_FEATURES, _DIRECTIONS = 32, 192
_RIDGE = 0.1  # of the mean variance within a class
_ACCENT = 0.2  # how far the differences between languages' versions of a phone count as noise
_ROWS_AT_ONCE = 8192


def train_encoder(
    topology: Topology,
    aligned: Iterable[tuple[str, np.ndarray, np.ndarray]],
    noises: Sequence[np.ndarray],
    *,
    mel_bins: int,
    encoder: str | None,
    encoder_layer: str | None,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Encoder:
    """`aligned` has each utterance's speaker, samples, and state of `topology` at each 10 ms."""
    named = layer_named(encoder_layer or "")
    weights = weights_named(*named, encoder) if named else weights_in(encoder)
    layers = [named[1]] if named else _LAYERS
    encode = weights.encoder(encoder, layers, device)
    scenes, parts, speakers = Scenes(encode, noises, seed), [], dict[str, int]()
    for speaker, samples, states in aligned:
        stream, steps = Windowed(encode), len(samples) // STEP
        stream.feed(samples)
        classes = np.maximum(states[::2][:steps] - topology.unit_states[0] + 1, 0)
        voice = np.full(steps, speakers.setdefault(speaker, len(speakers)))
        parts.append((stream.finish()[:steps].astype(np.float16), classes, voice))
        scenes.add(samples, classes > 0)
    if not parts:
        raise HsmError("no utterance could be aligned, so there is nothing to learn from")
    rows, classes, voices = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    shared = classes_and_languages(topology)[0][topology.unit_states[0] - 1 :]
    projection, silence = discriminants(rows, classes, voices, shared)
    detector = scenes.detector(epochs, device, checkpoint)
    mfcc = Mfcc(CEPSTRA, mel_bins)
    return Encoder(mfcc, "speaker", weights, layers, projection, detector, silence[:_FEATURES])


def discriminants(
    rows: np.ndarray, classes: np.ndarray, speakers: np.ndarray, shared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(width, K) the directions that best tell classes apart once each speaker's mean is gone.

    `shared` gives each class one that languages share, and those are what is told apart.
    Class 0 is silence. With them comes its mean along each, in deviations of the speech.
    """
    pauses = speakers.max() + 1  # which no speaker's mean includes
    voices = class_means(rows, np.where(classes > 0, speakers, pauses), pauses + 1)
    width, counts = rows.shape[1], np.bincount(classes, minlength=len(shared))
    of_pauses, of_speech, sums = *np.zeros((2, width, width)), np.zeros((len(counts), width))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        centred, own = rows[block] - voices[speakers[block]].astype(np.float32), classes[block]
        for scatter, part in (of_pauses, centred[own == 0]), (of_speech, centred[own > 0]):
            scatter += part.T @ part
        sums += (
            class_means(centred, own, len(sums)) * np.bincount(own, minlength=len(sums))[:, None]
        )
    pooling, total = np.eye(shared.max() + 1)[:, shared], sums.sum(axis=0)
    own, explained = (
        parts.T / np.maximum(sizes, 1) @ parts
        for parts, sizes in ((sums, counts), (pooling @ sums, pooling @ counts))
    )
    within = of_pauses + of_speech - own + _ACCENT * (own - explained)
    within += _RIDGE * np.trace(within) / width * np.eye(width)
    between = explained - np.outer(total, total) / len(rows)
    best = scipy.linalg.eigh(
        between, within, subset_by_index=(width - min(_DIRECTIONS, width), width - 1)
    )[1]
    best = best[:, ::-1] / np.sqrt((best * (of_speech @ best)).sum(axis=0) / counts[1:].sum())[::-1]
    return best.astype(np.float32), (sums[0] / max(counts[0], 1) @ best).astype(np.float32)
