"""Centroids as a model, whose best path is the nearest centroid at each frame."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import vq

from hsm.acoustic import Acoustic, Topology, unit_names

_SWITCH = -1e-3  # ln of the weight of starting a unit, so that a run of one centroid is one segment


def codebook(centroids: np.ndarray, utterances: Sequence[np.ndarray]) -> Acoustic:
    """One state and one round Gaussian for each centroid, as wide as its frames spread.

    Silence is the centroid with which most of the utterances begin.
    """
    frames, firsts = np.concatenate(utterances), np.array([one[0] for one in utterances])
    count, dimension = centroids.shape
    silence = np.bincount(vq(firsts, centroids)[0]).argmax()
    variance = np.square(vq(frames, centroids)[1], dtype=np.float64).mean() / dimension + 1e-6
    means = centroids[[silence, *np.delete(np.arange(count), silence)]].astype(np.float64)
    constant = -(means**2).sum(axis=1) / 2 - variance * dimension * np.log(2 * np.pi * variance) / 2
    rows = np.column_stack([means, np.full(means.shape, -0.5), constant]) / variance
    return Acoustic(
        Topology.with_silence(unit_names(count - 1), (1, 1), (1, 1)),
        rows.astype(np.float32),
        np.zeros((count, 2)),
        np.full(count, _SWITCH),
    )
