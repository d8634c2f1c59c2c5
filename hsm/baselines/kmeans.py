"""k-means on a sample of the frames."""

import warnings
from collections.abc import Iterable

import numpy as np
from scipy.cluster.vq import kmeans2

from hsm.acoustic import Acoustic
from hsm.baselines.codebook import codebook
from hsm.errors import HsmError

_ROUNDS = 25
_FRAMES_OF_A_CENTROID = 1000  # at most
_MOST_FRAMES = 200_000


def train_kmeans(utterances: Iterable[np.ndarray], centroids: int, seed: int) -> Acoustic:
    sample = _thinned(utterances, min(_FRAMES_OF_A_CENTROID * centroids, _MOST_FRAMES))
    frames = np.concatenate(sample or [np.zeros((0, 1))])
    random = np.random.default_rng(seed)
    direction = random.standard_normal(frames.shape[1], np.float32)  # quicker to sort than rows
    distinct = np.unique(np.einsum("td,d->t", frames, direction), return_index=True)[1]
    if len(distinct) < centroids:
        raise HsmError(f"the features have too few different frames for {centroids} centroids")
    start = frames[random.choice(distinct, centroids, replace=False)]
    with warnings.catch_warnings(action="ignore"):  # a centroid without frames stays where it is
        return codebook(kmeans2(frames, start, _ROUNDS, minit="matrix")[0], sample)


def _thinned(utterances: Iterable[np.ndarray], most: int) -> list[np.ndarray]:
    """Frames from all through the utterances, each of which keeps its first."""
    parts, count, stride = [], 0, 1
    for features in filter(len, utterances):
        parts.append(features[::stride].copy())
        count += len(parts[-1])
        if count > most:
            parts = [one[::2].copy() for one in parts[:: 1 + (2 * len(parts) > most)]]
            count, stride = sum(map(len, parts)), 2 * stride
    return parts
