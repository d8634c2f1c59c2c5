"""A network in place of a recogniser's Gaussians."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hsm.acoustic import Acoustic, Topology
from hsm.classifier.examples import Examples
from hsm.classifier.perceptron import exported
from hsm.classifier.train import train_classifier
from hsm.frontends.bottleneck import NETWORK_DELTAS, Perceptron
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
    old, seen = aligner.topology, np.unique(examples.states)
    rows = np.zeros((len(old.state_unit), 2 * (_BOTTLENECK + NETWORK_DELTAS) + 1), np.float32)
    rows[:, -1] = _UNSEEN
    rows[seen, :_BOTTLENECK] = head.weight.detach().cpu().numpy()[seen]
    rows[seen, -1] = head.bias.detach().cpu().numpy()[seen]
    topology = Topology(old.units, old.unit_states, np.ones(len(rows), np.int64))
    moves = aligner.acoustic.log_transitions, aligner.acoustic.log_unit_weights
    front_end = with_network(aligner.front_end.settings, network)
    return Model(Acoustic(topology, rows, *moves), Hybrid(), front_end)
