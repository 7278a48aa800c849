"""Walks over any tree of frozen dataclasses: syntax nodes and resolved formulas alike.

A node's children are the dataclasses in the fields that count for its equality, alone or in tuples.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def node(kind: type[T]) -> type[T]:
    """A frozen dataclass that remembers its hash and what `find` found in it. Neither is pickled."""
    made: Any = dataclasses.dataclass(frozen=True)(kind)
    of_fields = made.__hash__

    def remembered(self: Any) -> int:
        if "_hash" not in (memory := self.__dict__):
            memory["_hash"] = of_fields(self)
        return memory["_hash"]

    made.__hash__ = remembered
    made.__getstate__ = lambda self: {name: getattr(self, name) for name in self.__dataclass_fields__}
    return made


@cache
def _fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind) if field.compare)


def children(tree: Any) -> list[Any]:
    found = []
    for name in _fields(tree.__class__):
        value = getattr(tree, name)
        for item in value if type(value) is tuple else (value,):
            if hasattr(item, "__dataclass_fields__"):
                found.append(item)
    return found


def walk(tree: Any) -> Iterator[Any]:
    """The node and all below it, in the order in which they are written."""
    stack = [tree]
    while stack:
        yield (top := stack.pop())
        stack += reversed(children(top))


def find(tree: Any, kind: type[T]) -> list[T]:
    """The distinct nodes of one class in a tree, in the order in which they are written."""
    memory = getattr(tree, "__dict__", {})
    if (key := f"_{kind.__module__}.{kind.__name__}") not in memory:
        if "_below" not in memory:
            memory["_below"] = list(walk(tree))[1:]
        memory[key] = dict.fromkeys([found for found in memory["_below"] if isinstance(found, kind)])
    return [tree, *memory[key]] if isinstance(tree, kind) else [*memory[key]]


def rewrite(tree: Any, replacement: Callable[[Any], Any | None]) -> Any:
    """The tree with each outermost node for which `replacement` is not None replaced by that."""
    if type(tree) is tuple:
        return tuple([rewrite(item, replacement) for item in tree])
    if not hasattr(tree, "__dataclass_fields__"):
        return tree
    if (replaced := replacement(tree)) is not None:
        return replaced
    changes = {name: rewrite(getattr(tree, name), replacement) for name in _fields(tree.__class__)}
    return dataclasses.replace(tree, **changes)
