"""Walks over any tree of frozen dataclasses: syntax nodes and resolved formulas alike.

A node's children are the dataclasses in the fields that count for its equality, alone or in tuples.
"""

from __future__ import annotations

import dataclasses
import operator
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
    """The fields that may hold children. A string or a number never does."""
    fields = dataclasses.fields(kind)
    return tuple(field.name for field in fields if field.compare and field.type not in ("str", "int", "bool"))


def children(tree: Any) -> list[Any]:
    found = []
    for name in _fields(tree.__class__):
        if type(value := getattr(tree, name)) is tuple:
            found += [item for item in value if hasattr(item, "__dataclass_fields__")]
        elif hasattr(value, "__dataclass_fields__"):
            found.append(value)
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
    """The tree with each outermost node for which `replacement` is not None replaced by that.

    A part in which nothing is replaced stays the same object, with all that it remembers.
    """
    if type(tree) is tuple:
        items = tuple([rewrite(item, replacement) for item in tree])
        return tree if all(map(operator.is_, items, tree)) else items
    if not hasattr(tree, "__dataclass_fields__"):
        return tree
    if (replaced := replacement(tree)) is not None:
        return replaced
    changes = {name: rewrite(getattr(tree, name), replacement) for name in _fields(tree.__class__)}
    is_same = all(value is getattr(tree, name) for name, value in changes.items())
    return tree if is_same else dataclasses.replace(tree, **changes)
