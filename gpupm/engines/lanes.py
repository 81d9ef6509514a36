"""Instructions that the CPU kernel needs and Numba does not spell.

Numba computes `a + b` in 64 bits whatever the operands are, and LLVM often fails to narrow it
again, so a vector holds 8 pixels where it could hold 32. The sums here keep the
first operand's type.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _same_width(instruction: str) -> Callable[[Any, Any], Any]:
    def operation(_: Any, a: types.Integer, b: types.Integer) -> tuple:
        def emit(context: Any, builder: Any, signature: Any, values: list) -> Any:
            return getattr(builder, instruction)(values[0], context.cast(builder, values[1], b, a))

        return a(a, b), emit

    return intrinsic(operation)


add, subtract, multiply, shift_right = map(_same_width, ("add", "sub", "mul", "ashr"))


@intrinsic
def weigh(_: Any, weights: types.BaseTuple, values: types.BaseTuple) -> tuple:
    """The dot product of two tuples, in 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, tuples: list) -> Any:
        total = context.get_constant(types.int32, 0)
        for i in range(len(weights)):
            weight, value = (
                context.cast(builder, builder.extract_value(items, i), kinds[i], types.int32)
                for items, kinds in zip(tuples, (weights, values), strict=True)
            )
            total = builder.add(total, builder.mul(weight, value))
        return total

    return types.int32(weights, values), emit


@intrinsic
def prefetch(_: Any, array: types.Array, byte: types.Integer) -> tuple:
    """Ask for the cache line at an offset from an array's start. Any offset is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: list) -> None:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [values[1]])
        options = [cgutils.int32_t(option) for option in (0, 2, 1)]  # read, into L2, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(o.type for o in options)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *options])

    return types.void(array, types.intp), emit
