"""The classifier that gives the IPA hints: from features to the phones of the source languages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hsm.acoustic import Topology
from hsm.classifier.spliced import train_spliced
from hsm.data.pool import split_name
from hsm.frontends.perceptron import Perceptron
from hsm.spelling.ipa import broad

_OUTPUTS = 48
_PERTURBATION = 1.6  # it must serve other languages and voices


def train_phone_classifier(
    topology: Topology, aligned: Sequence[tuple[np.ndarray, np.ndarray]], **training: Any
) -> Perceptron:
    """From features and their states. Languages share a class wherever they share a symbol."""
    symbols = [broad(split_name(unit)[1]) for unit in topology.units]
    _, of_unit, languages = np.unique(symbols, return_inverse=True, return_counts=True)
    classes = of_unit[topology.state_unit[np.concatenate([states for _, states in aligned])]]
    features = [one for one, _ in aligned]
    body, rows = train_spliced(features, classes, _OUTPUTS, _PERTURBATION, **training)
    rows = np.pad(rows, ((0, len(languages) - len(rows)), (0, 0)))
    rows[:, -1] += np.log((np.bincount(classes, minlength=len(rows)) + 1e-3) / languages)
    return body.followed_by(rows[of_unit])
