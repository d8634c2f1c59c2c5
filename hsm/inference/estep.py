"""The E-step: the statistics of utterances under a model, whatever its kind or their graphs."""

import hashlib

import numpy as np

from hsm.inference import kernels
from hsm.inference.graphs import Network
from hsm.inference.trellis import Trellis
from hsm.lanes import padded
from hsm.model import Model
from hsm.stats import Stats


class Accumulator:
    def __init__(self, model: Model, denominator: Network | None = None) -> None:
        """With a denominator, each utterance goes through that graph too, for MMI."""
        self._model, acoustic = model, model.acoustic
        self._moments = np.zeros(
            (len(acoustic.natural_parameters), padded(2 * acoustic.dimension + 1))
        )
        self._visits = np.zeros(len(acoustic.log_transitions))
        self._log_evidence = 0.0
        self._frames = 0
        self._keys_digest = 0
        self._denominator = (Accumulator(model), denominator) if denominator else None

    def add(self, key: str, features: np.ndarray, network: Network) -> None:
        self._keys_digest ^= int.from_bytes(hashlib.sha256(key.encode()).digest()[:8])
        trellis = Trellis(network, features)
        if self._denominator:  # here, so that an unusable utterance counts on neither side
            self._denominator[0].add(key, features, self._denominator[1])
        emissions = network.emissions
        for _, scored, posteriors in trellis.blocks():
            kernels.accumulate(
                posteriors,
                network.graph.emitter,
                emissions.planes,
                scored.scores,
                scored.likelihoods,
                scored.expanded,
                emissions.gaussians,
                emissions.states,
                self._moments,
                self._visits,
            )
        # On a coarser grid than the moments, since it grows a hundred times as fast.
        self._log_evidence += round(trellis.log_evidence * 1024) / 1024
        self._frames += len(features)

    def stats(self, job_label: str = "") -> Stats:
        dimension = self._model.acoustic.dimension
        return Stats(
            occupancy=self._moments[:, 2 * dimension].copy(),
            first_order=self._moments[:, :dimension].copy(),
            second_order=self._moments[:, dimension : 2 * dimension].copy(),
            state_visits=self._visits.copy(),
            log_evidence=self._log_evidence,
            frames=self._frames,
            model=self._model.fingerprint,
            iteration=self._model.iteration,
            jobs={f"{self._keys_digest:016x}": job_label},
            denominator=self._denominator[0].stats(job_label) if self._denominator else None,
        )
