"""The numbers behind the map, the training curve and the matrix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hsm.acoustic import Acoustic
from hsm.project.learned import iterations_in
from hsm.scoring.frames import PairedFrames

_MAP_SIZE = np.array([1000, 420])
_MOST_LABELS = 120  # on each side of the matrix
_MOST_POINTS = 500


def unit_map(
    acoustic: Acoustic, units: Sequence[str], shares: Sequence[float]
) -> list[list[float]]:
    """Each unit's x, y and radius: two principal components of its mean, nudged apart."""
    if not units:
        return []
    topology, rows, size = acoustic.topology, acoustic.natural_parameters, acoustic.dimension
    variances = -0.5 / np.minimum(rows[:, size:-1], -1e-9)  # a hybrid's rows have no x^2
    means = rows[:, :size] * variances / np.sqrt(variances.mean(axis=0))
    means = topology.sum_by_unit(means) / topology.sum_by_unit(np.ones((len(rows), 1)))
    means = means[[topology.units.index(unit) for unit in units]]
    left, _, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    places = np.column_stack([left, np.zeros(len(units))])[:, :2]
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9) * _MAP_SIZE
    radii = 13 + 55 * np.sqrt(np.minimum(shares, 0.15))
    for _ in range(60):
        apart = places[:, None] - places
        distance = np.maximum(np.linalg.norm(apart, axis=2), 1e-6)
        overlap = np.maximum(radii[:, None] + radii + 2 - distance, 0)
        places += (apart * (overlap / distance / 2)[..., None]).sum(axis=1)
        places = places.clip(radii[:, None] + 2, _MAP_SIZE - radii[:, None] - 2)
    return np.column_stack([places, radii]).round(1).tolist()


def training_curve(log: Path) -> list[tuple[int, float]]:
    """Each iteration's ELBO for one frame; iterations may see different amounts of speech."""
    points = [(one["iteration"], one["elbo"] / one["frames"]) for one in iterations_in(log)]
    return points[:: len(points) // _MOST_POINTS + 1]


def unit_phone_matrix(frames: PairedFrames) -> dict[str, Any]:
    """Phones by frequency; units by their commonest phone. A cell is a share of its unit."""
    counts = frames.confusion()
    totals = counts.sum(axis=0)
    phones = np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_LABELS]
    units = np.argsort(-totals, kind="stable")[: min(_MOST_LABELS, np.count_nonzero(totals))]
    units = units[np.argsort(counts[phones][:, units].argmax(axis=0), kind="stable")]
    shares = counts[phones][:, units] / totals[units]
    return {
        "phones": [frames.phones[one] for one in phones],
        "units": [frames.units[one] for one in units],
        "cells": [
            (*cell, round(float(shares[*cell]), 2)) for cell in np.argwhere(shares > 0.02).tolist()
        ],
    }
