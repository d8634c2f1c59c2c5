"""Forward-backward and Viterbi over one utterance, in bounded memory."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hsm.errors import Unusable
from hsm.inference import kernels
from hsm.inference.emissions import Scored
from hsm.inference.graphs import Network
from hsm.inference.kernels import Posteriors
from hsm.lanes import padded

BLOCK_BYTES = 1 << 26
MAX_TRANSCRIPT_CELLS = 10**10  # frames times nodes: about twenty minutes of speech
_LARGEST_LOOP = 10_000  # nodes; the limit does not bind smaller graphs


class Block(NamedTuple):
    start: int  # its first frame; the posteriors count frames from here
    scored: Scored
    posteriors: Posteriors


class Trellis:
    """Runs the forward pass; `blocks` runs the backward one.

    A long utterance is cut into blocks. Only each block's first row of alpha is kept, and the
    rest is computed again on the way back, so the result is the same as in one piece.
    """

    _scored: Scored  # of the block that begins at `_start`
    _alpha: np.ndarray

    def __init__(
        self,
        network: Network,
        features: np.ndarray,
        *,
        best_only: bool = False,
        after: Trellis | None = None,
    ) -> None:
        """`after`, a pass over the same utterance and network, lends its first block's scores."""
        graph, frames = network.graph, len(features)
        size = len(graph.stay)
        if frames < network.shortest:
            raise Unusable(f"has {frames} frames, and needs at least {network.shortest}")
        if size > _LARGEST_LOOP and frames * size > MAX_TRANSCRIPT_CELLS:
            raise Unusable("is too long to align in one piece; cut it with a segments file")
        self._network, self._features, self._best_only = network, features, best_only
        frame_bytes = 4 * len(network.emissions.gaussians) + 16 * size
        # With shorter blocks than the square root, their first rows would outweigh a block.
        self._step = min(frames, max(BLOCK_BYTES // frame_bytes, math.isqrt(frames)))
        self._nodes = size + len(graph.first_link) - 1

        self._start = -1
        if after:
            self._start, self._scored = after._start, after._scored
        self._first_rows = {0: np.zeros((2, padded(self._nodes)), np.float32)}
        log2_evidence = 0.0
        for start in range(0, frames, self._step):
            log2_evidence += self._forward(start)
            self._first_rows[start + self._step] = self._alpha[-1].copy()
        mantissa, exponent = self._alpha[-1, :, self._nodes - 1].tolist()
        if exponent < kernels.ZERO_EXPONENT / 2:
            raise Unusable(f"has {frames} frames, and no path through its graph is that long")
        # ln of the summed weight of all paths; with best_only, of the best
        self.log_evidence = (log2_evidence + exponent) * math.log(2) + math.log(mantissa)

    def _forward(self, start: int) -> float:
        if start != self._start:
            self._scored = self._network.emissions.score(self._features[start : start + self._step])
        self._start = start
        likelihoods = self._scored.emitted
        self._alpha = np.empty((len(likelihoods) + 1, 2, padded(self._nodes)), np.float32)
        self._alpha[0] = self._first_rows[start]
        graph = self._network.graph
        scale = kernels.forward(graph, likelihoods, self._alpha, start == 0, self._best_only)
        return scale + self._scored.taken_out

    def blocks(self) -> Iterator[Block]:
        """From the last block to the first. Each is valid until the next is asked for."""
        graph = self._network.graph
        mass = np.zeros(self._nodes, np.float32)
        mass[-1] = 1
        capacity = self._step * len(graph.stay)  # pages that are never touched cost nothing
        types = (np.uint32, np.uint32, np.float32, np.float32)
        out = Posteriors(*(np.empty(capacity, dtype) for dtype in types))
        for start in reversed(range(0, len(self._features), self._step)):
            if start != self._start:
                self._forward(start)
            count = kernels.backward(graph, self._alpha, mass, out, self._best_only)
            yield Block(start, self._scored, Posteriors(*(column[:count] for column in out)))
