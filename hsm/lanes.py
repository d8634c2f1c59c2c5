"""Vectors of 16 float32s for numba kernels, which LLVM maps onto any processor's registers.

numba's own vectoriser leaves scalar remainders and checks, which cost more than the loops here.
The arithmetic takes lanes or scalars, and gives lanes if any argument is.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy import float32

from hsm.compiled import inline

LANES = 16
NEGLIGIBLE_EXPONENT = float32(-60)  # far below rounding, and far above the slow denormals
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR, _INDICES = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_FAST = ("contract", "nnan", "ninf", "nsz")


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes()


def padded(count: int) -> int:
    """The next multiple of LANES."""
    return count + -count % LANES


def _elementwise(generate: Callable[..., Any], result: Any = None) -> Any:
    """A kernel function from `generate(builder, *values)`, on LLVM values of one type."""

    def typed(_: Any, *kinds: Any) -> Any:
        wide = _LANES in kinds or result is _LANES

        def lower(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
            values = list(cgutils.unpack_tuple(builder, arguments[0]))
            for index, kind in enumerate(kinds):
                if kind != _LANES:
                    scalar = context.cast(builder, values[index], kind, types.float32)
                    values[index] = _spread(builder, scalar) if wide else scalar
            return generate(builder, *values)

        returned = result or (_LANES if wide else types.float32)
        return returned(types.StarArgTuple.from_types(kinds)), lower

    return intrinsic(typed)


def _spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _INDICES([0] * LANES))


def _bits(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, _INDICES if value.type == _VECTOR else _INT)


def _like(value: Any, number: float) -> Any:
    """A constant of `value`'s type."""
    return value.type([number] * LANES if isinstance(value.type, ir.VectorType) else number)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right, flags=_FAST), left, right)


def _rounded(builder: Any, value: Any) -> Any:
    name = f"llvm.rint.v{LANES}f32" if value.type == _VECTOR else "llvm.rint.f32"
    declared = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), [value])


def _times_power(builder: Any, value: Any, exponent: Any) -> Any:
    bits = _bits(builder, value)
    shifted = builder.shl(builder.fptosi(exponent, bits.type), _like(bits, 23))
    return builder.bitcast(builder.add(bits, shifted), value.type)


def _mantissa(builder: Any, value: Any) -> Any:
    bits = _bits(builder, value)
    fraction = builder.and_(bits, _like(bits, 0x007FFFFF))
    return builder.bitcast(builder.or_(fraction, _like(bits, 0x3F800000)), value.type)


def _exponent(builder: Any, value: Any) -> Any:
    bits = _bits(builder, value)
    biased = builder.ashr(bits, _like(bits, 23))
    return builder.sitofp(builder.sub(biased, _like(bits, 127)), value.type)


def _reduction(combine: Callable[..., Any]) -> Any:
    def generate(builder: Any, values: Any) -> Any:
        for half in (8, 4, 2, 1):
            upper = _INDICES([(lane + half) % LANES for lane in range(LANES)])
            values = combine(builder, values, builder.shuffle_vector(values, values, upper))
        return builder.extract_element(values, _INT(0))

    return _elementwise(generate, types.float32)


def _choice(comparison: str) -> Any:
    return _elementwise(
        lambda builder, left, right, then, otherwise: builder.select(
            builder.fcmp_ordered(comparison, left, right), then, otherwise
        )
    )


spread = _elementwise(lambda _, value: value, _LANES)
lane_numbers = _elementwise(lambda _: _VECTOR(list(map(float, range(LANES)))), _LANES)
maximum = _elementwise(_larger)
rounded = _elementwise(_rounded)
times_power = _elementwise(_times_power)  # x 2^n for a whole n, if x and the result are normal
mantissa_of = _elementwise(_mantissa)  # in [1, 2)
exponent_of = _elementwise(_exponent)
if_equal, if_less = _choice("=="), _choice("<")  # (left, right, then, otherwise)
largest = _reduction(_larger)
total_of = _reduction(lambda builder, left, right: builder.fadd(left, right))
# (before, these): the last lane of `before`, then all but the last of these
shifted = _elementwise(
    lambda builder, before, these: builder.shuffle_vector(
        before, these, _INDICES(list(range(LANES - 1, 2 * LANES - 1)))
    )
)


def _add_operator(name: str) -> None:
    apply = _elementwise(lambda builder, *two: getattr(builder, f"f{name}")(*two, flags=_FAST))

    def implement(left: Any, right: Any) -> Any:
        def call(left: Any, right: Any) -> Any:
            return apply(left, right)

        return call if _LANES in (left, right) else None

    for function in (name, f"i{name}"):
        overload(getattr(operator, function))(implement)


for _name in ("add", "sub", "mul"):
    _add_operator(_name)


def _address(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    """Of an element of a C-contiguous array. Nothing is checked."""
    numbers = cgutils.unpack_tuple(builder, index)
    where = [context.cast(builder, *one, types.intp) for one in zip(numbers, kinds[1], strict=True)]
    view = context.make_array(kinds[0])(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kinds[0], view, where)


def _load(_: Any, array: Any, index: Any) -> Any:
    """LANES elements from array[index] on; `index` is a tuple."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, signature.args, *arguments)
        return builder.load(builder.bitcast(first, _VECTOR.as_pointer()), align=4)

    return (_LANES(array, index), lower) if _is_dense(array) else None


def _store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature.args, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(first, _VECTOR.as_pointer()), align=4)

    return (types.none(array, index, _LANES), lower) if _is_dense(array) else None


def _gather(_: Any, array: Any, index: Any, offsets: Any, start: Any) -> Any:
    """The elements that lie offsets[start : start + LANES] after array[index]."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, signature.args, *arguments[:2])
        listed = context.make_array(offsets)(context, builder, arguments[2]).data
        listed = builder.gep(listed, [context.cast(builder, arguments[3], start, types.intp)])
        result = _VECTOR(ir.Undefined)
        for lane in map(_INT, range(LANES)):
            offset = builder.zext(builder.load(builder.gep(listed, [lane])), cgutils.intp_t)
            result = builder.insert_element(
                result, builder.load(builder.gep(first, [offset])), lane
            )
        return result

    return (_LANES(array, index, offsets, start), lower) if _is_dense(array) else None


def _is_dense(array: Any) -> bool:
    return array.layout == "C" and array.dtype == types.float32


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
gather: Any = intrinsic(_gather)


@inline
def exp2(x: Any) -> Any:
    """2^x for x <= 1/2, to 2e-7."""
    x = maximum(x, NEGLIGIBLE_EXPONENT)
    whole = rounded(x)
    r = x - whole
    series = float32(0.00132669704) * r + float32(0.00967545975)
    series = series * r + float32(0.0555074262)
    series = series * r + float32(0.240221218)
    series = series * r + float32(0.693146949)
    return times_power(series * r + float32(1.00000007), whole)
