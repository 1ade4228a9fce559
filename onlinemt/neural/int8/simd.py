"""The innermost loop of the 8-bit matrix product, written as LLVM vector instructions.

LLVM does not turn a plain loop into the instruction that multiplies and adds 64 bytes at once
(AVX-512 VNNI), so the loop is spelled out. Other CPUs get portable vector code with the same
integer results.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # Outputs in a panel of weights: the 32-bit sums that fit in 512 bits.
DEPTH = 4  # Inputs that one instruction adds to each sum.
TILE_PANELS = 4
TILE_ROWS = 6  # With 4 panels, 24 sums and 4 vectors of weights fit in 32 registers.
PREFETCH_BYTES = 1024  # How far ahead weights are requested. The quickest of 0 to 4,096 on Zen 4.

INT32, INT64 = ir.IntType(32), ir.IntType(64)
SUMS = ir.VectorType(INT32, LANES)
SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)


def _multiply_tile(_: Any, inputs: Any, panels: Any, sums: Any) -> Any:
    """`sums[r, p * LANES + l] = inputs[r] @ panels[p, :, l].ravel()`, for contiguous arrays.

    `inputs` is int8 with 1 to `TILE_ROWS` rows, and `panels` is uint8 of the shape
    `[TILE_PANELS, groups, LANES, DEPTH]`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        rows, groups = (builder.extract_value(arrays[axis].shape, axis) for axis in (0, 1))
        pointers = [
            builder.bitcast(array.data, kind.as_pointer())
            for array, kind in zip(arrays, (INT32, SUMS, SUMS), strict=True)
        ]
        has_vnni = "+avx512vnni" in context.codegen().magic_tuple()[2]
        # Without 32 wide registers, one panel at a time keeps the sums out of memory.
        passes = [range(TILE_PANELS)] if has_vnni else [[panel] for panel in range(TILE_PANELS)]
        add_products = _add_products_vnni if has_vnni else _add_products_portable
        for count in range(1, TILE_ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", rows, INT64(count))):
                for numbers in passes:
                    _loop(builder, add_products, pointers, groups, range(count), numbers)

    return types.void(inputs, panels, sums), generate


multiply_tile: Any = intrinsic(_multiply_tile)


def _loop(
    builder: Any, add_products: Any, pointers: list[Any], groups: Any, rows: Any, panels: Any
) -> None:
    """Emit one loop over the groups of inputs, unrolled over some rows and panels."""
    inputs, weights, result = pointers
    sums = {(r, p): cgutils.alloca_once_value(builder, SUMS(None)) for r in rows for p in panels}
    with cgutils.for_range(builder, groups) as loop:

        def address(start: Any, line: int) -> Any:
            return builder.gep(start, [builder.add(builder.mul(groups, INT64(line)), loop.index)])

        loaded = {p: builder.load(address(weights, p), align=1) for p in panels}
        for p in panels:
            _prefetch(builder, address(weights, p))
        for r in rows:
            group = builder.load(address(inputs, r), align=1)
            repeated = _lanes(
                builder, builder.insert_element(SUMS(None), group, INT32(0)), [0] * 16
            )
            for p in panels:
                total = add_products(builder, builder.load(sums[r, p]), loaded[p], repeated)
                builder.store(total, sums[r, p])
    for (r, p), total in sums.items():
        place = builder.gep(result, [INT64(r * TILE_PANELS + p)])
        builder.store(builder.load(total), place, align=1)


def _add_products_vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    return _call(builder, "llvm.x86.avx512.vpdpbusd.512", SUMS, sums, unsigned, signed)


def _add_products_portable(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Even and odd bytes are widened to 16 bits, whose products x86 and ARM add in pairs."""
    eight, wide = SHORTS([8] * SHORTS.count), ir.VectorType(INT32, SHORTS.count)
    unsigned, signed = builder.bitcast(unsigned, SHORTS), builder.bitcast(signed, SHORTS)
    for shift in eight, SHORTS(None):
        left = builder.lshr(builder.shl(unsigned, shift), eight)
        right = builder.ashr(builder.shl(signed, shift), eight)
        products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
        pairs = [_lanes(builder, products, list(range(k, SHORTS.count, 2))) for k in (0, 1)]
        sums = builder.add(sums, builder.add(*pairs))
    return sums


def _lanes(builder: Any, vector: Any, numbers: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, SUMS(numbers))


def _prefetch(builder: Any, address: Any) -> None:
    ahead = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [INT64(PREFETCH_BYTES)])
    for_reading, keep_in_cache, is_data = INT32(0), INT32(3), INT32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), ahead, for_reading, keep_in_cache, is_data)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
