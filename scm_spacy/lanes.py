"""In a kernel, work on `LANES` neighbouring elements of a contiguous array at once.

LLVM turns these into vector instructions. The caller checks that the elements exist.
"""

from typing import Any

import numba
from llvmlite import ir
from numba import extending

LANES = 32


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> tuple[Any, Any]:
    start = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(start, [index]), vector.as_pointer()), vector


@extending.intrinsic
def find_lane(context: Any, array: Any, index: Any, values: Any) -> Any:
    """`find_lane(array, i, values)`: how far from `i` the first of a tuple is, or else `LANES`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _address(context, builder, signature.args[0], *arguments[:2])
        loaded, found = builder.load(address, align=1), ir.IntType(LANES)(0)
        for i, kind in enumerate(signature.args[2]):
            value = builder.extract_value(arguments[2], i)
            value = context.cast(builder, value, kind, signature.args[0].dtype)
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            spread = builder.shuffle_vector(
                first, first, ir.VectorType(ir.IntType(32), LANES)(None)
            )
            equal = builder.icmp_unsigned("==", loaded, spread)
            found = builder.or_(found, builder.bitcast(equal, found.type))
        return builder.zext(builder.cttz(found, ir.IntType(1)(0)), ir.IntType(64))

    return numba.int64(array, numba.int64, values), build


@extending.intrinsic
def copy_lanes(context: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """`copy_lanes(source, i, target, j)`, for arrays of one type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read, _ = _address(context, builder, signature.args[0], *arguments[:2])
        written, _ = _address(context, builder, signature.args[2], *arguments[2:])
        builder.store(builder.load(read, align=1), written, align=1)
        return context.get_dummy_value()

    return numba.void(source, numba.int64, target, numba.int64), build
