"""The decorators of kernels, and the operations on cards that they are made of.

A kernel knows a card by its address. Cards come in blocks of eight words, which LLVM maps to the widest vectors.
"""

from __future__ import annotations

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from pltr.data.cards import BLOCK

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, BLOCK)
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled once and cached. It runs without Python's lock, and allocates nothing."""
    function.__qualname__ += f"_{_SOURCES:x}"  # Numba's cache does not notice a change to another file
    options = {"nogil": True, "_nrt": False, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # there is no folder that the cache may write to
        return numba.njit(function, **options)


def helper(function: Callable[..., Any]) -> Any:
    """A part of a kernel."""
    return numba.njit(
        function, _nrt=False, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("pltr").warning("pltr: compiling the search for this machine; it takes some seconds, once")


event.register("numba:compile", _Announcer())


def _operation(result: Any, arity: int) -> Callable[[Any], Any]:
    """An operation on 64-bit integers, from a function that writes its instructions."""

    def define(write: Any) -> Any:
        signature = result(*[types.int64] * arity)

        def typed(context: Any, *arguments: Any) -> Any:
            return signature, lambda context, builder, signature, values: write(builder, *values)

        by_arity = {
            1: lambda context, a: typed(context),
            2: lambda context, a, b: typed(context),
            3: lambda context, a, b, c: typed(context),
            4: lambda context, a, b, c, d: typed(context),
        }
        by_arity[arity].__name__ = write.__name__
        return intrinsic(by_arity[arity])

    return define


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _pointer(builder: Any, address: Any, index: Any, kind: Any) -> Any:
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [index])


def _both(builder: Any, one: Any, other: Any, block: Any) -> Any:
    return builder.and_(*(builder.load(_pointer(builder, card, block, _VECTOR), align=8) for card in (one, other)))


@_operation(types.int64, 3)
def common(builder: Any, one: Any, other: Any, blocks: Any) -> Any:
    """The number of rows in both cards."""
    total = cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, None))
    with cgutils.for_range(builder, blocks) as loop:
        counts = _call(builder, f"llvm.ctpop.v{BLOCK}i64", _VECTOR, _both(builder, one, other, loop.index))
        builder.store(builder.add(builder.load(total), counts), total)
    return _call(builder, f"llvm.vector.reduce.add.v{BLOCK}i64", _WORD, builder.load(total))


@_operation(types.int64, 4)
def intersect(builder: Any, into: Any, one: Any, other: Any, blocks: Any) -> Any:
    with cgutils.for_range(builder, blocks) as loop:
        builder.store(_both(builder, one, other, loop.index), _pointer(builder, into, loop.index, _VECTOR), align=8)
    return into


@_operation(types.int64, 2)
def word(builder: Any, card: Any, index: Any) -> Any:
    return builder.load(_pointer(builder, card, index, _WORD))


@_operation(types.int64, 3)
def set_word(builder: Any, card: Any, index: Any, value: Any) -> Any:
    builder.store(value, _pointer(builder, card, index, _WORD))
    return value


@_operation(types.int64, 1)
def ones(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_operation(types.int64, 1)
def lowest(builder: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return builder.cttz(bits, cgutils.true_bit)


@_operation(types.int64, 2)
def overflow(builder: Any, bits: Any, shift: Any) -> Any:
    """The bits that `bits << shift` loses."""
    return _call(builder, "llvm.fshl.i64", _WORD, _WORD(0), bits, shift)


@_operation(types.int64, 2)
def _pext(builder: Any, bits: Any, mask: Any) -> Any:
    return _call(builder, "llvm.x86.bmi.pext.64", _WORD, bits, mask)


@helper
def _gathered(bits: int, mask: int) -> int:
    packed, left = 0, bits & mask
    while left:
        packed |= 1 << ones(mask & ((left & -left) - 1))
        left &= left - 1
    return packed


extract = _pext if "+bmi2" in cpu_target.target_context.codegen().magic_tuple()[2] else _gathered
"""The bits under a mask, packed together."""
