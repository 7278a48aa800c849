"""Walks over any tree of frozen dataclasses: syntax nodes and resolved formulas alike.

A node's children are the dataclasses in the fields that count for its equality, alone or in tuples.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind) if field.compare)


def _is_node(value: object) -> bool:
    return hasattr(value, "__dataclass_fields__")


def children(node: Any) -> list[Any]:
    found = []
    for name in _fields(node.__class__):
        value = getattr(node, name)
        found += [item for item in (value if type(value) is tuple else (value,)) if _is_node(item)]
    return found


def walk(node: Any) -> Iterator[Any]:
    """The node and all below it, in the order in which they are written."""
    stack = [node]
    while stack:
        yield (top := stack.pop())
        stack += reversed(children(top))


def find(node: Any, kind: type[T]) -> list[T]:
    """The distinct nodes of one class in a tree, in the order in which they are written."""
    return list(dict.fromkeys(found for found in walk(node) if isinstance(found, kind)))


def rewrite(node: Any, replacement: Callable[[Any], Any | None]) -> Any:
    """The tree with each outermost node for which `replacement` is not None replaced by that."""
    if type(node) is tuple:
        return tuple([rewrite(item, replacement) for item in node])
    if not _is_node(node):
        return node
    if (replaced := replacement(node)) is not None:
        return replaced
    changes = {name: rewrite(getattr(node, name), replacement) for name in _fields(node.__class__)}
    return dataclasses.replace(node, **changes)
