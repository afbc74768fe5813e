"""Vector arithmetic for rows of a few dozen numbers, on contiguous float64 arrays.

Numba's own vectorised loops end with up to 15 scalar steps, which is most of the cost of a short
row, and they are slow to compile. These take eight lanes at a time and mask the last few. They are
written for LLVM, which fits them to whatever processor it finds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_LANES, _ABREAST = 8, 8
_VECTOR = ir.VectorType(ir.DoubleType(), _LANES)
_INDEX, _WORD = ir.IntType(64), ir.IntType(32)
_ZERO = ir.Constant(_VECTOR, [0.0] * _LANES)
_intrinsic: Any = intrinsic  # Its declared type counts the first argument, which callers omit.
_FAST = ("reassoc", "contract", "nsz")


class _Code:
    """Writes the body of one intrinsic. A `mask` of None stands for all lanes."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def call(self, name: str, result: Any, arguments: list[Any], **options: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments, **options)

    def splat(self, value: Any) -> Any:
        blank = ir.Constant(ir.VectorType(value.type, _LANES), None)
        first = self.builder.insert_element(blank, value, _WORD(0))
        lanes = ir.Constant(ir.VectorType(_WORD, _LANES), None)
        return self.builder.shuffle_vector(first, first, lanes)

    def _pointer(self, array: Any, start: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [start]), _VECTOR.as_pointer())

    def load(self, array: Any, start: Any, mask: Any) -> Any:
        pointer = self._pointer(array, start)
        if mask is None:
            return self.builder.load(pointer, align=8)
        return self.call("llvm.masked.load.v8f64.p0", _VECTOR, [pointer, _WORD(8), mask, _ZERO])

    def store(self, value: Any, array: Any, start: Any, mask: Any) -> None:
        pointer = self._pointer(array, start)
        if mask is None:
            self.builder.store(value, pointer, align=8)
        else:
            self.call("llvm.masked.store.v8f64.p0", ir.VoidType(), [value, pointer, _WORD(8), mask])

    def multiply_add(self, first: Any, second: Any, third: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(first, second, flags=_FAST), third, flags=_FAST)

    def along(self, array: Any, body: Callable[[Any, Any], None]) -> None:
        """Write `body(start, mask)` for each stretch of `array`."""
        builder = self.builder
        whole = builder.and_(array.nitems, _INDEX(-_LANES))
        with cgutils.for_range_slice(builder, _INDEX(0), whole, _INDEX(_LANES)) as (start, _):
            body(start, None)
        body(whole, self.mask(whole, array.nitems))

    def mask(self, start: Any, stop: Any) -> Any:
        lanes = ir.Constant(ir.VectorType(_INDEX, _LANES), list(range(_LANES)))
        return self.builder.icmp_signed("<", lanes, self.splat(self.builder.sub(stop, start)))


def _written(write: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _Code(context, builder, signature, arguments)
        return write(code, *code.arguments) or context.get_dummy_value()

    return generate


@_intrinsic
def dot(_: Any, first: Any, second: Any) -> Any:
    """The dot product, over the length of `first`."""

    def write(code: _Code, a: Any, b: Any) -> Any:
        total = cgutils.alloca_once_value(code.builder, _ZERO)

        def body(start: Any, mask: Any) -> None:
            x, y = code.load(a, start, mask), code.load(b, start, mask)
            code.builder.store(code.multiply_add(x, y, code.builder.load(total)), total)

        code.along(a, body)
        parts = [ir.DoubleType()(0), code.builder.load(total)]
        return code.call("llvm.vector.reduce.fadd.v8f64", parts[0].type, parts, fastmath=_FAST)

    return types.float64(first, second), _written(write)


@_intrinsic
def multiply(_: Any, target: Any, symmetric: Any, source: Any) -> Any:
    """`target = symmetric @ source`, as a sum of rows, which may end in padding."""

    def write(code: _Code, into: Any, matrix: Any, vector: Any) -> None:
        builder, size = code.builder, into.nitems
        totals = [cgutils.alloca_once(builder, _VECTOR) for _ in range(_ABREAST)]
        stride, pitch = _INDEX(_LANES * _ABREAST), builder.extract_value(matrix.shape, 1)
        with cgutils.for_range_slice(builder, _INDEX(0), size, stride) as (left, _):
            starts = [builder.add(left, _INDEX(_LANES * k)) for k in range(_ABREAST)]
            parts = [
                (total, at, code.mask(at, size)) for total, at in zip(totals, starts, strict=True)
            ]
            for total in totals:
                builder.store(_ZERO, total)
            with cgutils.for_range(builder, size) as loop:
                factor = code.splat(builder.load(builder.gep(vector.data, [loop.index])))
                for total, at, mask in parts:
                    x = code.load(matrix, builder.add(builder.mul(loop.index, pitch), at), mask)
                    builder.store(code.multiply_add(factor, x, builder.load(total)), total)
            for total, at, mask in parts:
                code.store(builder.load(total), into, at, mask)

    return types.void(target, symmetric, source), _written(write)


@_intrinsic
def add_scaled(_: Any, target: Any, factor: Any, source: Any) -> Any:
    """`target += factor * source`, over the length of `target`."""

    def write(code: _Code, into: Any, times: Any, other: Any) -> None:
        def body(start: Any, mask: Any) -> None:
            x, y = code.load(other, start, mask), code.load(into, start, mask)
            code.store(code.multiply_add(code.splat(times), x, y), into, start, mask)

        code.along(into, body)

    return types.void(target, types.float64, source), _written(write)


@_intrinsic
def clip(_: Any, value: Any, low: Any, high: Any) -> Any:
    """`value` held between `low` and `high`, with no branch to foresee."""

    def write(code: _Code, x: Any, least: Any, most: Any) -> Any:
        x = code.builder.select(code.builder.fcmp_ordered(">", x, least), x, least)
        return code.builder.select(code.builder.fcmp_ordered("<", x, most), x, most)

    return types.float64(types.float64, types.float64, types.float64), _written(write)


@_intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to fetch an element into the cache. A position past the end does no harm."""

    def write(code: _Code, data: Any, at: Any) -> None:
        pointer = code.builder.bitcast(code.builder.gep(data.data, [at]), cgutils.voidptr_t)
        code.call("llvm.prefetch.p0", ir.VoidType(), [pointer, _WORD(0), _WORD(3), _WORD(1)])

    return types.void(array, types.int64), _written(write)
