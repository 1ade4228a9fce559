"""The innermost loops, written as LLVM vector instructions.

LLVM does not turn a plain loop into the instruction that multiplies and adds 64 bytes at once
(AVX-512 VNNI). Other CPUs get portable vector code with the same integer results.

It vectorizes a sum of floats only with `fastmath`, and then adds in an order that differs between
CPUs, and even between a fresh kernel and a cached one. Here the order is fixed, so runs repeat.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # The 32-bit numbers in a vector of 512 bits.
DEPTH = 4  # Inputs that one instruction adds to each sum.
VECTORS = 4
TILE_COLUMNS = VECTORS * LANES
TILE_ROWS = 6  # 24 vectors of sums and 4 of weights fit in 32 registers.

INT32, INT64 = ir.IntType(32), ir.IntType(64)
SUMS = ir.VectorType(INT32, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)


def _multiply_tile(_: Any, inputs: Any, tile: Any, sums: Any, part: Any, parts: Any) -> Any:
    """`sums[row, column] = inputs[row] @ tile[:, column].ravel()`, for contiguous arrays.

    `inputs` is int8 with 1 to `TILE_ROWS` rows. `tile` is uint8 [groups, TILE_COLUMNS, DEPTH].
    Meanwhile one of so many `parts` of the following tile is prefetched, so that memory is read
    while the processor multiplies.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays, share = _arrays(context, builder, signature, values), values[3:]
        rows, groups = (builder.extract_value(array.shape, 0) for array in arrays[:2])
        pointers = [
            builder.bitcast(array.data, kind.as_pointer())
            for array, kind in zip(arrays, (INT32, SUMS, SUMS), strict=True)
        ]
        has_vnni = "+avx512vnni" in context.codegen().magic_tuple()[2]
        # Without 32 wide registers, one vector of columns at a time keeps the sums out of memory.
        passes = [range(VECTORS)] if has_vnni else [[vector] for vector in range(VECTORS)]
        add_products = _add_products_vnni if has_vnni else _add_products_portable
        for count in range(1, TILE_ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", rows, INT64(count))):
                for vectors in passes:
                    _tile_loop(
                        builder, add_products, pointers, groups, share, range(count), vectors
                    )

    return types.void(inputs, tile, sums, part, parts), generate


def _dot(_: Any, left: Any, right: Any) -> Any:
    """Of contiguous float32 vectors: lane by lane, then across the lanes, then the remainder."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = _arrays(context, builder, signature, values)

        def add_products(total: Any, start: Any, stop: Any, step: int) -> Any:
            cell, kind = cgutils.alloca_once_value(builder, total), total.type.as_pointer()
            with cgutils.for_range_slice(builder, start, stop, INT64(step)) as (index, _):
                places = (builder.bitcast(builder.gep(a.data, [index]), kind) for a in arrays)
                product = builder.fmul(*(builder.load(place, align=4) for place in places))
                builder.store(builder.fadd(builder.load(cell), product), cell)
            return builder.load(cell)

        size = arrays[0].nitems
        whole = builder.and_(size, INT64(-LANES))
        sums = add_products(FLOATS(None), INT64(0), whole, LANES)
        for distance in 8, 4, 2, 1:
            sums = builder.fadd(sums, _lanes(builder, sums, [k ^ distance for k in range(LANES)]))
        return add_products(builder.extract_element(sums, INT32(0)), whole, size, 1)

    if left.layout == right.layout == "C" and left.dtype == right.dtype == types.float32:
        return types.float32(left, right), generate
    return None


def _prefetch_element(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading the cache line of `array.flat[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (given,) = _arrays(context, builder, signature, values)
        _prefetch(builder, builder.gep(given.data, [values[1]]))

    return types.void(array, index), generate


multiply_tile: Any = intrinsic(_multiply_tile)
dot: Any = intrinsic(_dot)
prefetch: Any = intrinsic(_prefetch_element)


def _tile_loop(
    builder: Any,
    add_products: Any,
    pointers: list[Any],
    groups: Any,
    share: Any,
    rows: Any,
    vectors: Any,
) -> None:
    """Emit one loop over the groups of inputs, unrolled over some rows and vectors of columns."""
    (inputs, tile, result), (part, parts) = pointers, share
    sums = {(r, v): cgutils.alloca_once_value(builder, SUMS(None)) for r in rows for v in vectors}
    # Each of the tile's vectors that is read asks for `stride` more bytes of the following tile.
    size = builder.mul(groups, INT64(VECTORS))
    stride = builder.udiv(builder.add(parts, INT64(LANES * DEPTH - 1)), parts)
    following = builder.bitcast(builder.gep(tile, [size]), cgutils.voidptr_t)
    first = builder.add(builder.mul(size, part), builder.mul(groups, INT64(vectors[0])))
    with cgutils.for_range(builder, groups) as loop:
        own = builder.gep(tile, [builder.mul(loop.index, INT64(VECTORS))])
        weights = {v: builder.load(builder.gep(own, [INT64(v)]), align=1) for v in vectors}
        done = builder.add(first, builder.mul(loop.index, INT64(len(vectors))))
        for k in range(len(vectors)):
            ahead = builder.mul(builder.add(done, INT64(k)), stride)
            _prefetch(builder, builder.gep(following, [ahead]))
        for r in rows:
            place = builder.gep(inputs, [builder.add(builder.mul(groups, INT64(r)), loop.index)])
            group = builder.insert_element(SUMS(None), builder.load(place, align=1), INT32(0))
            repeated = _lanes(builder, group, [0] * LANES)
            for v in vectors:
                total = add_products(builder, builder.load(sums[r, v]), weights[v], repeated)
                builder.store(total, sums[r, v])
    for (r, v), total in sums.items():
        builder.store(builder.load(total), builder.gep(result, [INT64(r * VECTORS + v)]), align=1)


def _prefetch(builder: Any, pointer: Any) -> None:
    """Only a hint, so it may point past an array's end."""
    pointer = builder.bitcast(pointer, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, INT32, INT32, INT32])
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, into_second_cache, of_data = INT32(0), INT32(2), INT32(1)
    builder.call(instruction, [pointer, for_reading, into_second_cache, of_data])


def _add_products_vnni(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    kind, name = ir.FunctionType(SUMS, [SUMS] * 3), "llvm.x86.avx512.vpdpbusd.512"
    instruction = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(instruction, [sums, unsigned, signed])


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


def _arrays(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    given = zip(signature.args, values, strict=True)
    return [
        context.make_array(kind)(context, builder, value)
        for kind, value in given
        if isinstance(kind, types.Array)
    ]


def _lanes(builder: Any, vector: Any, numbers: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, SUMS(numbers))
