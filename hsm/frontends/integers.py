"""A frozen linear layer in 8-bit integers, which x86 processors multiply up to 4 times as fast.

Each row of the input and of the weight has its own scale. The sums are exact, so every such
processor gives the same result.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from hsm.compiled import inline, kernel

type Layer = Callable[[np.ndarray], np.ndarray]

# As numba chooses them.
_USUAL = "" if os.environ.get("NUMBA_CPU_NAME") == "generic" else get_host_cpu_features()
_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", _USUAL)
_FLAGS = set(_FEATURES.split(","))
_WIDE = "+avx512bw" in _FLAGS
# A tile of the result stays in registers: _ROWS by _VECTORS of them, each with _LANES sums.
_ROWS, _VECTORS, _LANES = (6, 4, 16) if _WIDE else (4, 2, 8)
_COLUMNS = _VECTORS * _LANES
_LARGEST_WEIGHT = 63  # without VNNI, two products are added in 16 bits


def linear_layer(weight: np.ndarray, bias: np.ndarray) -> Layer:
    """Of a weight (outputs, inputs). Other processors compute it in floats."""
    return (Integers if "+avx2" in _FLAGS else floats)(weight, bias)


def floats(weight: np.ndarray, bias: np.ndarray) -> Layer:
    return lambda rows: rows @ weight.T + bias


class Integers:
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self._outputs, inputs = weight.shape
        weight = np.pad(
            np.ascontiguousarray(weight), ((0, -self._outputs % _COLUMNS), (0, -inputs % 4))
        )
        scales = np.maximum(abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        weight /= scales[:, None]
        rounded = np.rint(weight, out=weight).astype(np.int8)
        # Four bytes of a row make one lane: (panels, inputs / 4, _COLUMNS)
        lanes = rounded.view(np.int32).reshape(-1, _COLUMNS, rounded.shape[1] // 4)
        self._panels = np.ascontiguousarray(lanes.transpose(0, 2, 1))
        parts = scales, weight.sum(axis=1) * scales, np.pad(bias, (0, len(scales) - len(bias)))
        self._columns = np.array(parts, np.float32)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        count = len(rows) + -len(rows) % _ROWS
        levels = np.zeros((count, self._panels.shape[1]), np.int32)
        grids = np.zeros((count, 2), np.float32)
        result = np.empty((count, self._columns.shape[1]), np.float32)
        _quantise(np.ascontiguousarray(rows, np.float32), levels.view(np.uint8), grids)
        _multiply(levels, grids, self._panels, self._columns, result)
        return result[: len(rows), : self._outputs]


@kernel
def _quantise(rows: np.ndarray, levels: np.ndarray, grids: np.ndarray) -> None:
    """Each row becomes about least + step x levels, and its grid is (least, step)."""
    for t in range(len(rows)):
        row, own = rows[t], levels[t]
        # The bits of a float, with a negative one's flipped, are in its order, and that vectorises.
        low, high = np.int32(2**31 - 1), np.int32(-(2**31))
        bits = row.view(np.int32)
        for d in range(len(row)):
            rank = _flipped(bits[d])
            low, high = min(low, rank), max(high, rank)
        ends = grids[t].view(np.int32)
        ends[0], ends[1] = _flipped(low), _flipped(high)
        least, step = grids[t, 0], np.float32(max(grids[t, 1] - grids[t, 0], 1e-12) / 255)
        gain = np.float32(1) / step
        for d in range(len(row)):
            own[d] = np.int32((row[d] - least) * gain + np.float32(0.5))
        grids[t, 1] = step


@inline
def _flipped(bits: np.int32) -> np.int32:
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def _multiply(
    levels: np.ndarray, grids: np.ndarray, panels: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    sums = np.empty((_ROWS, _COLUMNS), np.int32)
    for panel in range(len(panels)):
        span = slice(panel * _COLUMNS, (panel + 1) * _COLUMNS)
        scales, totals, bias = columns[0, span], columns[1, span], columns[2, span]
        for first in range(0, len(levels), _ROWS):
            _tile(levels[first:], panels[panel], sums)
            for t in range(_ROWS):
                row, least, step = out[first + t, span], grids[first + t, 0], grids[first + t, 1]
                for d in range(_COLUMNS):
                    product = np.float32(sums[t, d]) * scales[d]
                    row[d] = product * step + (least * totals[d] + bias[d])


def _add_products(builder: Any, sums: Any, levels: Any, weights: Any) -> Any:
    """To each lane, the products of its four unsigned bytes with its four signed ones."""
    octets, pairs = (ir.VectorType(ir.IntType(bits), _LANES * 32 // bits) for bits in (8, 16))

    def call(name: str, result: Any, *values: Any) -> Any:
        declared = ir.FunctionType(result, [one.type for one in values])
        function = cgutils.get_or_insert_function(builder.module, declared, f"llvm.x86.{name}")
        return builder.call(function, values)

    if ("+avx512vnni" if _WIDE else "+avxvnni") in _FLAGS:
        return call(f"avx512.vpdpbusd.{32 * _LANES}", sums.type, sums, levels, weights)
    names = ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512")
    names = names if _WIDE else ("avx2.pmadd.ub.sw", "avx2.pmadd.wd")
    halves = call(names[0], pairs, *(builder.bitcast(one, octets) for one in (levels, weights)))
    return builder.add(sums, call(names[1], sums.type, halves, pairs([1] * pairs.count)))


def _typed_tile(_: Any, *kinds: Any) -> Any:
    """sums (_ROWS, _COLUMNS) = the first rows of levels (T, K) times a panel (K, _COLUMNS)."""
    vector = ir.VectorType(ir.IntType(32), _LANES)

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        arrays = zip(kinds, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        levels, panel, out = (
            context.make_array(kind)(context, builder, one) for kind, one in arrays
        )
        depth, index = builder.extract_value(panel.shape, 0), cgutils.intp_t

        def vector_at(array: Any, start: Any, number: int) -> Any:
            place = builder.gep(array.data, [builder.add(start, index(number * _LANES))])
            return builder.bitcast(place, vector.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_ROWS * _VECTORS)]
        with cgutils.for_range(builder, depth) as loop:
            start = builder.mul(loop.index, index(_COLUMNS))
            weights = [
                builder.load(vector_at(panel, start, one), align=4) for one in range(_VECTORS)
            ]
            for row in range(_ROWS):
                place = builder.add(builder.mul(depth, index(row)), loop.index)
                four = builder.load(builder.gep(levels.data, [place]))
                first = builder.insert_element(vector(None), four, index(0))
                spread = builder.shuffle_vector(first, first, vector(None))
                for total, weight in zip(sums[row * _VECTORS :], weights, strict=False):
                    builder.store(
                        _add_products(builder, builder.load(total), spread, weight), total
                    )
        for number, total in enumerate(sums):
            builder.store(builder.load(total), vector_at(out, index(0), number), align=4)

    return types.none(types.StarArgTuple.from_types(kinds)), lower


_tile: Any = intrinsic(_typed_tile)
