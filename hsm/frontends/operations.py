"""What a transformer's blocks are made of, on the processor and without torch."""

import math
from typing import Any

import numpy as np
from numpy import float32

from hsm.compiled import kernel
from hsm.frontends.integers import linear_layer
from hsm.lanes import LANES, exp2, largest, load, maximum, padded, spread, store, total_of

HEAD_SIZE = 64  # in Whisper of every size
EPSILON = 1e-5  # of a layer norm
_REACH = float32(5)  # beyond it, GELU is as ReLU to within 2e-6
# The normal distribution's function is 1/2 + x P(2 (x / _REACH)^2 - 1), to within 3e-6.
_NODES = np.cos(np.linspace(0, np.pi / 2, 200, endpoint=False))
_SERIES = tuple(
    np.linalg.lstsq(
        _REACH * _NODES[:, None] * np.vander(2 * _NODES**2 - 1, 12),
        [math.erf(x / math.sqrt(2)) / 2 for x in _REACH * _NODES],
    )[0].astype(float32)
)


class Operations:
    """Every array has a row for each step."""

    linear: Any = staticmethod(linear_layer)

    def array(self, values: np.ndarray) -> Any:
        return np.asarray(values, float32)

    def side_by_side(self, parts: list[Any]) -> np.ndarray:
        return np.hstack(parts)

    def spliced(self, rows: Any, stride: int) -> Any:
        """Each row with its two neighbours, in the order of a convolution's weights."""
        result = np.zeros((-(-len(rows) // stride), rows.shape[1], 3), float32)
        _splice(np.ascontiguousarray(rows), stride, result)
        return result.reshape(len(result), -1)

    def normalised(self, rows: Any, gain: Any, bias: Any) -> Any:
        result = np.empty(rows.shape, float32)
        _normalise(np.ascontiguousarray(rows), gain, bias, result)
        return result

    def gelu(self, rows: Any) -> Any:
        """It may overwrite them."""
        rows = np.ascontiguousarray(rows)
        _gelu(rows.reshape(-1))
        return rows

    def attention(self, rows: Any) -> Any:
        """Of queries, keys and values side by side."""
        steps = len(rows)
        heads = rows.reshape(steps, 3, -1, HEAD_SIZE).transpose(2, 1, 0, 3)
        result = np.empty((steps, len(heads), HEAD_SIZE), float32)
        weights = np.empty((steps, padded(steps)), float32)
        for number, (queries, keys, values) in enumerate(heads):
            np.matmul(queries, keys.T, out=weights[:, :steps])
            _softmax(weights, steps)
            np.matmul(weights[:, :steps], values, out=result[:, number])
        return result.reshape(steps, -1)


@kernel
def _splice(rows: np.ndarray, stride: int, out: np.ndarray) -> None:
    for t in range(len(out)):
        for tap in range(3):
            if 0 <= t * stride + tap - 1 < len(rows):
                row = rows[t * stride + tap - 1]
                for d in range(len(row)):
                    out[t, d, tap] = row[d]


@kernel
def _normalise(rows: np.ndarray, gain: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """The width is a multiple of LANES."""
    width = rows.shape[1]
    for t in range(len(rows)):
        sums, squares = spread(0), spread(0)
        for d in range(0, width, LANES):
            sums += load(rows, (t, d))
        mean = total_of(sums) / float32(width)
        for d in range(0, width, LANES):
            squares += (load(rows, (t, d)) - mean) * (load(rows, (t, d)) - mean)
        scale = 1 / math.sqrt(total_of(squares) / width + EPSILON)
        for d in range(0, width, LANES):
            standard = (load(rows, (t, d)) - mean) * scale
            store(out, (t, d), standard * load(gain, (d,)) + load(bias, (d,)))


@kernel
def _gelu(values: np.ndarray) -> None:
    """Their number is a multiple of LANES."""
    for d in range(0, len(values), LANES):
        above = maximum(load(values, (d,)), -_REACH)
        x = 0 - maximum(0 - above, -_REACH)
        square, series = x * x * (2 / _REACH**2) - 1, spread(0)
        for term in _SERIES:
            series = series * square + term
        store(values, (d,), above * (x * series + float32(0.5)))


@kernel
def _softmax(scores: np.ndarray, count: int) -> None:
    """Of the first `count` columns, divided by the root of HEAD_SIZE."""
    factor, width = float32(1 / math.log(2) / math.sqrt(HEAD_SIZE)), scores.shape[1]
    scores[:, count:] = -1e30
    for t in range(len(scores)):
        tops, sums = spread(-1e30), spread(0)
        for d in range(0, width, LANES):
            tops = maximum(tops, load(scores, (t, d)))
        top = largest(tops)
        for d in range(0, width, LANES):
            share = exp2((load(scores, (t, d)) - top) * factor)
            store(scores, (t, d), share)
            sums += share
        scale = 1 / total_of(sums)
        for d in range(0, width, LANES):
            store(scores, (t, d), load(scores, (t, d)) * scale)
