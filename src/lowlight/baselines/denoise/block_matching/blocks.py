"""An 8×8 block of float32 as one numba value, with `+ - * / @`, for use inside kernels only.

numba leaves loops as short as a block's side scalar. As one LLVM vector, a block gets whatever SIMD the machine has.
Addresses count elements from the start of a C-contiguous float32 array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

SIDE = 8
AREA = SIDE * SIDE

_ROW, _VECTOR = ir.VectorType(ir.FloatType(), SIDE), ir.VectorType(ir.FloatType(), AREA)
_FUSED = ("contract",)


class _BlockType(types.Type):
    pass


_BLOCK = _BlockType("Block")
register_model(_BlockType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: types.Type) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into a function that kernels can call. An array arrives as its first address."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            operands = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
            ]
            return emit(builder, *operands)

        def declare(_context: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types([types.unliteral(kind) for kind in kinds])), generate

        return intrinsic(declare)

    return define


def _pick(builder: ir.IRBuilder, first: ir.Value, lanes: Any, second: ir.Value | None = None) -> ir.Value:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second or first, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _address(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _rows(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, stride: ir.Value) -> list[ir.Value]:
    return [_address(builder, data, builder.add(at, builder.mul(stride, stride.type(y))), _ROW) for y in range(SIDE)]


@_operation(_BLOCK)
def cut(builder: ir.IRBuilder, image: ir.Value, at: ir.Value, stride: ir.Value) -> ir.Value:
    """`cut(image, at, stride)`: the block whose first row starts at `at`, and whose rows are `stride` apart."""
    parts = [builder.load(row, align=4, typ=_ROW) for row in _rows(builder, image, at, stride)]
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [_pick(builder, a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


@_operation(types.void)
def paste(builder: ir.IRBuilder, image: ir.Value, at: ir.Value, stride: ir.Value, block: ir.Value) -> None:
    """`paste(image, at, stride, block)`: the reverse of `cut`."""
    for y, row in enumerate(_rows(builder, image, at, stride)):
        builder.store(_pick(builder, block, range(y * SIDE, (y + 1) * SIDE)), row, align=4)


@_operation(_BLOCK)
def get(builder: ir.IRBuilder, stack: ir.Value, index: ir.Value) -> ir.Value:
    """`get(stack, index)`: one block of an array of blocks."""
    return builder.load(_address(builder, stack, builder.mul(index, index.type(AREA)), _VECTOR), align=4, typ=_VECTOR)


@_operation(types.void)
def put(builder: ir.IRBuilder, stack: ir.Value, index: ir.Value, block: ir.Value) -> None:
    """`put(stack, index, block)`: the reverse of `get`."""
    builder.store(block, _address(builder, stack, builder.mul(index, index.type(AREA)), _VECTOR), align=4)


@_operation(_BLOCK)
def full(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """`full(value)`: a block of one float."""
    single = builder.fptrunc(value, ir.FloatType())
    return _pick(builder, builder.insert_element(_ROW(None), single, ir.IntType(32)(0)), [0] * AREA)


@_operation(_BLOCK)
def at_least(builder: ir.IRBuilder, block: ir.Value, bound: ir.Value) -> ir.Value:
    """`at_least(block, bound)`: 1 where the block reaches the bound, else 0."""
    return builder.select(builder.fcmp_ordered(">=", block, bound), _VECTOR([1.0] * AREA), _VECTOR(None))


@_operation(types.float32)
def total(builder: ir.IRBuilder, block: ir.Value) -> ir.Value:
    """`total(block)`: the sum of its elements."""
    while (size := block.type.count) > 1:
        block = builder.fadd(_pick(builder, block, range(size // 2)), _pick(builder, block, range(size // 2, size)))
    return builder.extract_element(block, ir.IntType(32)(0))


def _matrix_product(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, flags: tuple[str, ...]) -> ir.Value:
    product = None
    for k in range(SIDE):
        column = _pick(builder, left, (lane // SIDE * SIDE + k for lane in range(AREA)))
        row = _pick(builder, right, (k * SIDE + lane % SIDE for lane in range(AREA)))
        term = builder.fmul(column, row, flags=flags)
        product = term if product is None else builder.fadd(product, term, flags=flags)
    return product


def _define_operator(function: Callable[..., Any], emit: Callable[..., ir.Value]) -> None:
    type_callable(function)(lambda _context: lambda left, right: _BLOCK if left == right == _BLOCK else None)
    lower_builtin(function, _BLOCK, _BLOCK)(lambda _context, builder, _kinds, pair: emit(builder, *pair, flags=_FUSED))


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.matmul, _matrix_product)
