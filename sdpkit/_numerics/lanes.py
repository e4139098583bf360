"""Four floats that a kernel handles in one instruction, for loops that numba leaves scalar.

Lanes take + - * / with each other and with floats. Arrays are C-ordered, indexed as if flat, and
not checked. `exp` is within three units in the last place.
"""

import math
import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 4
intrinsic: Any = extending.intrinsic  # callers leave out such a function's first argument
Lanes = Any  # only kernels can hold them
_FLOATS, _WHOLE = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_VERSION = zlib.crc32(Path(__file__).read_bytes())
# The high part has 32 bits, so its multiples are exact even where `fused` rounds twice.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in the lowest bits


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that uses lanes, under a name that an edit to this file changes."""
    function.__qualname__ += f"_{_VERSION:08x}"
    return njit(cache=True, error_model="numpy")(function)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _on_lanes(build: Callable[..., Any]) -> Callable[..., Any]:
    """Turn `build(builder, *lanes)` into a typed operation. A number is copied into every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = []
        for kind, value in zip(signature.args, values, strict=True):
            if kind != _LANES:
                number, value = context.cast(builder, value, kind, types.float64), _FLOATS(None)
                for lane in range(WIDTH):
                    value = builder.insert_element(value, number, ir.IntType(32)(lane))
            lanes.append(value)
        return build(builder, *lanes)

    return lambda *kinds: (_LANES(*kinds), generate)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    start = context.make_array(kind)(context, builder, values[0]).data
    four = ir.VectorType(context.get_value_type(kind.dtype), WIDTH)
    return builder.bitcast(builder.gep(start, [values[1]]), four.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Return `array.flat[at : at + 4]`, of float64 or float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = builder.load(_address(context, builder, signature, values), align=1)
        return builder.fpext(stored, _FLOATS)

    return (_LANES(array, types.intp), generate) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        four = ir.VectorType(context.get_value_type(array.dtype), WIDTH)
        address = _address(context, builder, signature, values)
        builder.store(builder.fptrunc(values[2], four), address, align=1)

    return (types.none(array, types.intp, _LANES), generate) if array.layout == "C" else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Return a number in every lane."""
    return _on_lanes(lambda builder, lanes: lanes)(number)


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded once if the processor can."""
    return _on_lanes(_fused)(a, b, c)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` in the lanes where a < b, and `otherwise` in the rest."""
    return _on_lanes(_if_less)(a, b, then, otherwise)


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """Return e to the power of x, which must lie within ±700."""
    return _on_lanes(_exp)(x)


def _fused(builder: Any, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    call = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f64")
    return builder.call(call, [_FLOATS(v) if isinstance(v, float) else v for v in values])


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _exp(builder: Any, x: Any) -> Any:
    """With x = k ln 2 + r, sum the series of exp(r) in pairs, and add k to the sum's exponent."""
    shifted = _fused(builder, x, 1 / math.log(2), _ROUNDER)
    k = builder.fsub(shifted, _FLOATS(_ROUNDER))
    power = _fused(builder, k, -_LN2_LOW, _fused(builder, k, -_LN2_HIGH, x))
    terms: list[Any] = [1 / math.factorial(n) for n in range(14)]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        odd_one = terms[-1:] * (len(terms) % 2)
        terms = [_fused(builder, high, power, low) for low, high in pairs] + odd_one
        power = builder.fmul(power, power)
    exponent = builder.shl(builder.bitcast(shifted, _WHOLE), _WHOLE(52))
    return builder.bitcast(builder.add(builder.bitcast(terms[0], _WHOLE), exponent), _FLOATS)


def _define(name: str) -> None:
    instruction = getattr(ir.IRBuilder, "f" + name.removeprefix("true"))
    apply = intrinsic(lambda _, a, b: _on_lanes(instruction)(a, b))

    @overload(getattr(operator, name), strict=False)
    def choose(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if _LANES in (a, b) else None


for _name in "add", "sub", "mul", "truediv":
    _define(_name)
