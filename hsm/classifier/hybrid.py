"""A network in place of a recogniser's Gaussians."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hsm.acoustic import Acoustic, Topology
from hsm.classifier.examples import Examples
from hsm.classifier.perceptron import exported
from hsm.classifier.spliced import train_spliced
from hsm.classifier.train import train_classifier
from hsm.frontends.base import FrontEnd
from hsm.frontends.bottleneck import NETWORK_DELTAS
from hsm.frontends.perceptron import Perceptron
from hsm.frontends.table import with_network
from hsm.model import Model
from hsm.update.fixed import Hybrid

_BOTTLENECK = 64
_PERTURBATION = 0.5  # of the front end's, which must serve other languages and rooms
_UNSEEN = -20.0  # the log-likelihood of a state that no frame was aligned to


def train_hybrid(
    aligner: Model,
    examples: Examples,
    *,
    start: Perceptron | None,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Model:
    """The body becomes the model's front end, and the last layer its rows.

    A state's logit is linear in the features, as a Gaussian's row is. It is ln P(state | frame)
    less ln P(state), but for a term that all states share, which no choice of path depends on.
    """
    states = replace(examples, classes=examples.states, languages=0 * examples.languages)
    body, head, inputs = train_classifier(
        states,
        bottleneck=_BOTTLENECK,
        perturbation=_PERTURBATION,
        start=start,
        epochs=epochs,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    network = Perceptron(inputs | exported(body, np.eye(_BOTTLENECK), np.zeros(_BOTTLENECK)))
    logits = torch.column_stack([head.weight, head.bias]).detach().cpu().numpy()
    front_end = with_network(aligner.front_end.settings, network)
    return _hybrid(aligner, front_end, logits, examples.states, _BOTTLENECK + NETWORK_DELTAS)


def train_hybrid_on_features(
    aligner: Model, aligned: Sequence[tuple[np.ndarray, np.ndarray]], **training: Any
) -> Model:
    """From the aligner's own features, and its state at each frame."""
    features, states = [one for one, _ in aligned], np.concatenate([one for _, one in aligned])
    body, logits = train_spliced(features, states, outputs=_BOTTLENECK, **training)
    return _hybrid(
        aligner, replace(aligner.front_end, classifier=body), logits, states, _BOTTLENECK
    )


def _hybrid(
    aligner: Model, front_end: FrontEnd, logits: np.ndarray, states: np.ndarray, dimension: int
) -> Model:
    old, seen = aligner.topology, np.unique(states)
    rows = np.zeros((len(old.state_unit), 2 * dimension + 1), np.float32)
    rows[:, -1] = _UNSEEN
    rows[seen, :_BOTTLENECK], rows[seen, -1] = logits[seen, :-1], logits[seen, -1]
    topology = Topology(old.units, old.unit_states, np.ones(len(rows), np.int64))
    moves = aligner.acoustic.log_transitions, aligner.acoustic.log_unit_weights
    return Model(Acoustic(topology, rows, *moves), Hybrid(), front_end)
