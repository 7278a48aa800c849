"""A search space as the walk sees it: items to conjoin, in groups that cap how many a node may have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pltr.search.results.found import stacked
from pltr.search.spaces import cedents
from pltr.search.spaces.literals import Literals
from pltr.search.spaces.space import Part, Space

_NO_CAP = 2**30


@dataclass(frozen=True)
class Items:
    """An item is a literal, or a whole disjunction. Every node has the literals of the `seed` too.

    Group 0 is padding, and the group of attribute k is k + 1. The walk's nodes are all cedents if `exact`; otherwise
    some may lack a basic attribute or a partial cedent.
    """

    literals: Any
    groups: Any
    amounts: Any
    caps: Any
    shortest: int
    longest: int
    exact: bool
    seed: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.literals)

    def take(self, chosen: Any) -> Items:
        return replace(self, literals=self.literals[chosen], groups=self.groups[chosen], amounts=self.amounts[chosen])

    def capped(self, group: Any, amounts: Any, caps: Any) -> Items:
        """With new groups, numbered from 0. An item is in one of them, to which it may add nothing."""
        groups = np.column_stack([self.groups, np.where(amounts > 0, group + len(self.caps), 0)])
        return replace(
            self, groups=groups, amounts=np.column_stack([self.amounts, amounts]), caps=np.append(self.caps, caps)
        )


def disjunctions(part: Part) -> list[Part]:
    """The outermost parts that are joined by `or`."""
    return [part] if part.operator == "or" else [found for inner in part.parts for found in disjunctions(inner)]


def of_space(space: Space, literals: Literals, usable: Any, frequent: Any, rivals: bool) -> Iterator[Items]:
    """One set of items, or one for each itemset in `containing`.

    Only `usable` literals occur, and only `frequent` ones by themselves. Attributes get groups if there are `rivals`.
    """
    alone, rows, slots = usable[space.literals] & frequent[space.literals], [], []
    for part in disjunctions(space.whole):
        alone[part.start : part.stop] = False
        inside = np.zeros(len(usable), np.bool_)
        inside[space.literals[part.start : part.stop]] = True
        own = replace(space, whole=replace(part, shortest=max(1, part.shortest)))
        rows.append(stacked(list(cedents.listed(own, usable & inside))))
        slots.append(np.full(len(rows[-1]), space.slot[part.start : part.stop].max(initial=0)))
    ids, slot = stacked([space.literals[alone, None], *rows]), np.concatenate([space.slot[alone], *slots])
    attributes = literals.attributes_of(ids)[:, : None if rivals else 0] + 1
    whole, caps = space.whole, np.full(len(literals.attributes) + 1, _NO_CAP)
    items = Items(ids, attributes, (attributes > 0).astype(np.int32), caps, whole.shortest, whole.longest, space.flat)
    if (shared := np.bincount(slot)[slot] > 1).any():
        items = items.capped(slot, shared.astype(np.int32), np.ones(slot.max() + 1, np.int32))
    positions = space.positions(ids) if whole.parts else ids
    for part in space.parts[1:]:
        items = items.capped(
            0, ((part.start <= positions) & (positions < part.stop)).sum(axis=1), min(part.longest, _NO_CAP)
        )
    if not whole.containing:
        yield items
    elif rows:
        yield replace(items, exact=False)
    else:
        yield from _seeded(items, whole.containing)


def _seeded(items: Items, wanted: tuple[frozenset[int], ...]) -> Iterator[Items]:
    """CCAR: each wanted itemset is the root of a tree, in which no node has the whole of an earlier one."""
    for itemset in wanted:
        members = np.isin(items.literals[:, 0], list(itemset))
        caps = items.caps - np.bincount(
            items.groups[members].ravel(), items.amounts[members].ravel(), len(items.caps)
        ).astype(np.int64)
        if members.sum() == len(itemset) <= items.longest and caps.min() >= 0:
            rest = replace(
                items,
                caps=caps,
                seed=tuple(itemset),
                shortest=items.shortest - len(itemset),
                longest=items.longest - len(itemset),
            )
            yield rest.take(~members & (items.amounts <= caps[items.groups]).all(axis=1))
        if members.sum() == len(itemset):
            items = items.capped(0, members.astype(np.int32), len(itemset) - 1)
