"""Items and probes to the arrays that the walk reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pltr.data import cards
from pltr.data.cards import BLOCK, Card
from pltr.search.forest import EVERY, Forest
from pltr.search.found import padded
from pltr.search.items import Items
from pltr.search.spaces import Space
from pltr.search.stacks import CedentCards
from pltr.search.task import Task
from pltr.search.transactions import Transactions

_WORTH_A_FOCUS = 0.6
_NONE = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Probes:
    """`cards` has, for each count, a stack with a card for each probe, or one card for them all. See `Forest`."""

    cards: list[Card]
    sides: list[int]
    least: Any
    lines: Any
    attributes: Any

    @staticmethod
    def single(card: Card, side: int, least: int) -> Probes:
        return Probes([card], [side], np.array([[least]]), np.zeros((1, 0, 2)), np.zeros((1, 0), np.int32))


def dense(task: Task, space: Space, items: Items, probes: Probes, condense: int = 0) -> tuple[Forest, Items]:
    """The forest, and the items in its order."""
    assert task.relation
    name, side = task.relation[0], probes.sides[0]

    def cards_of(rows: Any) -> cards.Cards:
        return CedentCards(rows, space, task.literals, task.scope.database, name)[:]

    root, own = cards_of(padded([items.seed])), cards_of(items.literals)
    stacks = [np.atleast_2d(stack) for stack in probes.cards]
    unions = [np.bitwise_or.reduce(stack) & root.possible[0] for stack in stacks]
    universe, focus = np.bitwise_or.reduce(unions), unions[0]
    if cards.count(focus) > _WORTH_A_FOCUS * cards.count(universe):
        focus = universe
    counts = cards.count(own[side] & (focus & root[side][0]))
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= probes.least[:, 0].min()]
    three_valued = 1 in probes.sides
    parts = [own.sure[order], *([own.possible[order]] if three_valued and not own.two_valued else []), *stacks]
    pool, ids = _pooled([root.sure, root[three_valued]], parts)
    probe_ids = np.column_stack([np.broadcast_to(each, len(probes.least)) for each in ids[-len(stacks) :]])
    probe_ids = np.where(~(universe & ~pool).any(axis=1)[probe_ids], EVERY, probe_ids)
    arranged, blocks = _arranged(pool, [focus] if focus is universe else [focus, universe & ~focus])
    item_ids = np.column_stack([ids[0], ids[len(parts) - len(stacks) - 1]])
    items = items.take(order)
    focused = ~arranged[:, blocks * BLOCK :].any(axis=1)
    return _forest(
        arranged, blocks, focused, item_ids, counts[order], items, probe_ids, probes, condense, len(items)
    ), items


def sparse(transactions: Transactions, items: Items, least: int, condense: int = 0) -> tuple[Forest, Items]:
    """The same for frequent itemsets of single literals, with no card at the root."""
    from pltr.search.kernels.frames import transpose

    counts = transactions.counts[items.literals[:, 0]]
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= least]
    items, counts = items.take(order), counts[order]
    rank = np.full(len(transactions.counts) + 1, -1, np.int32)
    rank[items.literals[:, 0]] = np.arange(len(items))
    starts = np.cumsum([0, *counts.tolist()])
    rows, places = np.empty(starts[-1] + len(transactions) + 1, np.int32), np.empty(starts[-1], np.int32)
    transpose(
        transactions.offsets, transactions.members, rank[transactions.literal], starts, rows, places, starts.copy()
    )
    ids, depth = (
        np.arange(2, len(items) + 2).repeat(2).reshape(-1, 2),
        int(np.diff(transactions.offsets).max(initial=0)),
    )
    probes = Probes.single(cards.empty(0), 0, least)
    forest = _forest(
        cards.aligned(2, BLOCK),
        1,
        np.ones(len(items) + 2, np.bool_),
        ids,
        counts,
        items,
        np.array([[EVERY]]),
        probes,
        condense,
        depth,
    )
    return forest._replace(size=len(transactions), rows=rows, starts=starts, places=places), items


def _forest(
    pool: Card,
    focus: int,
    focused: Any,
    ids: Any,
    counts: Any,
    items: Items,
    probe_ids: Any,
    probes: Probes,
    condense: int,
    depth: int,
) -> Forest:
    def small(array: Any) -> Any:
        return np.array(array, np.int32, order="C")

    return Forest(
        pool, focus, focused,
        *map(small, (ids, counts, (items.literals >= 0).sum(axis=1), items.groups, items.amounts, items.caps)),
        int(items.shortest), int(items.longest), int(min(depth, items.longest)),
        *map(small, (probe_ids, probes.sides, probes.least)), np.array(probes.lines, np.float64, order="C"), small(probes.attributes + 1),
        condense, 0, _NONE, np.zeros(0, np.int64), _NONE,
    )  # fmt: skip


def _pooled(first: list[Card], parts: list[Card]) -> tuple[Card, list[Any]]:
    """One stack that begins with the `first` cards and has each other card once, and where each part's cards are."""
    stack = np.concatenate([*first, *parts])
    rest = stack[len(first) :]
    marks = np.bitwise_xor.reduce(rest, axis=1) * np.uint64(0x9E3779B97F4A7C15) + rest.sum(axis=1)
    _, earliest, group = np.unique(marks, return_index=True, return_inverse=True)
    same = [k if k == j or not np.array_equal(rest[k], rest[j]) else j for k, j in enumerate(earliest[group].tolist())]
    kept, ids = np.unique(same, return_inverse=True)
    ends = np.cumsum([len(part) for part in parts])
    return stack[[*range(len(first)), *(kept + len(first))]], np.split(ids + len(first), ends[:-1])


def _arranged(pool: Card, masks: list[Card]) -> tuple[Card, int]:
    """The cards with the rows of each mask in turn, and the number of blocks of the first."""
    from pltr.search.kernels.frames import squeeze_all

    def whole_blocks(stack: Card) -> Card:
        copy = cards.aligned(len(stack), cards.padded_words(64 * stack.shape[1] + 1))
        copy[:, : stack.shape[1]], copy[:, stack.shape[1] :] = stack, 0
        return copy

    pool, sizes = whole_blocks(pool), [cards.padded_words(int(cards.count(mask)) + 1) for mask in masks]
    if len(masks) == 1 and sizes[0] > _WORTH_A_FOCUS * pool.shape[1]:
        pool[:2] &= whole_blocks(masks[0][None])
        return pool, pool.shape[1] // BLOCK
    arranged = cards.aligned(len(pool), sum(sizes))
    for mask, start, size in zip(masks, (0, sizes[0]), sizes, strict=False):
        squeeze_all(arranged, start // BLOCK, size // BLOCK, pool, whole_blocks(mask[None])[0])
    return arranged, sizes[0] // BLOCK
