"""The rows of a term as lists of the literals that are surely true of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pltr.data import cards
from pltr.data.baskets import Baskets
from pltr.data.cards import Card
from pltr.search.task import Task

_MANY_CATEGORIES = 16


@dataclass(frozen=True)
class Transactions:
    """Row k has `members[offsets[k] : offsets[k + 1]]`. A member stands for the literal `literal[member]`, or -1."""

    offsets: Any
    members: Any
    literal: Any
    literals: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Any:
        """The number of rows of each literal."""
        counts = np.zeros(self.literals + 1, np.int64)
        counts[self.literal] = np.bincount(self.members, minlength=len(self.literal))
        return counts[:-1]

    def lists(self) -> list[list[int]]:
        """Each row's literals, in rising order."""
        rows = np.split(self.literal[self.members], self.offsets[1:-1]) if len(self) else []
        return [sorted(id for id in row.tolist() if id >= 0) for row in rows]


def transactions(task: Task, ids: Any, within: Card) -> Transactions:
    assert task.relation
    (name, relation), literals = task.relation, task.literals
    inside = cards.unpack(within, relation.size)
    if isinstance(relation, Baskets) and (literal := _of_items(task, relation, ids)) is not None:
        if inside.all():
            return Transactions(relation.offsets, relation.members, literal, len(literals))
        lengths = np.diff(relation.offsets)
        return Transactions(
            np.cumsum(np.append(0, lengths[inside])),
            relation.members[np.repeat(inside, lengths)],
            literal,
            len(literals),
        )
    rows, members = [np.zeros(0, np.intp)], [np.zeros(0, np.int32)]
    for attribute, own in _plain(task, ids).items():
        lookup = np.full(len(relation.schema[attribute].categories) + 1, -1, np.int32)
        lookup[literals.code[own]] = own
        found = lookup[relation.columns[attribute].values[inside]]
        rows.append(np.flatnonzero(found >= 0))
        members.append(found[rows[-1]])
    for id in ids[literals.code[ids] < 0].tolist():
        card = task.scope.database.cards(literals.condition(id), name).sure
        rows.append(np.flatnonzero(cards.unpack(card, relation.size)[inside]))
        members.append(np.full(len(rows[-1]), id, np.int32))
    made = Baskets.from_pairs((), int(inside.sum()), np.concatenate(rows), np.concatenate(members))
    return Transactions(made.offsets, made.members, np.arange(len(literals)), len(literals))


def most_rows(task: Task) -> Any:
    """For each literal, a bound on the rows that possibly meet it: close where a card for each would cost more."""
    assert task.relation
    relation, literals = task.relation[1], task.literals
    most, ids = np.full(len(literals), relation.size), np.arange(len(literals))
    if isinstance(relation, Baskets):
        counts = dict(zip(relation.items, relation.counts.tolist(), strict=True))
        counts = {item: count for item, count in counts.items() if item not in relation.derived}
        plain = (x.attribute if x.categories == (True,) and not x.negated else "" for x in literals)
        return np.array([counts.get(item, relation.size) if item else relation.size for item in plain], np.int64)
    for attribute, own in _plain(task, ids).items():
        if len(own) > _MANY_CATEGORIES:
            rows = np.bincount(
                relation.columns[attribute].values + np.int32(1),
                minlength=len(relation.schema[attribute].categories) + 1,
            )
            most[own] = rows[literals.code[own] + 1] + rows[0] * (task.scope.settings.missing == "optimistic")
    return most


def _plain(task: Task, ids: Any) -> dict[str, list[int]]:
    """The literals of one category, by attribute."""
    found = defaultdict(list)
    for id in ids[task.literals.code[ids] >= 0].tolist():
        found[task.literals[id].attribute].append(id)
    return found


def _of_items(task: Task, baskets: Baskets, ids: Any) -> Any:
    """The literal of each item, if all the literals are items."""
    wanted = {task.literals[id].attribute: id for id in ids.tolist()}
    if (task.literals.code[ids] != 1).any() or wanted.keys() & baskets.derived.keys():
        return None
    return np.array([wanted.get(item, -1) for item in baskets.items], np.int32)
