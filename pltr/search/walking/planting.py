"""Items and probes to the arrays that the walk reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pltr.data import cards
from pltr.data.cards import BLOCK, Card
from pltr.search.batches.stacks import CedentCards
from pltr.search.results.found import padded
from pltr.search.spaces.space import Space
from pltr.search.task import Task
from pltr.search.walking.forest import EVERY, Forest
from pltr.search.walking.items import Items
from pltr.search.walking.transactions import Transactions

_WORTH_A_FOCUS = 0.6
_GLIMPSE = 256  # words of a card that tell it from nearly all others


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
    name, side, three_valued = task.relation[0], probes.sides[0], 1 in probes.sides
    root, own = (
        CedentCards(rows, space, task.literals, task.scope.database, name)[:]
        for rows in (padded([items.seed]), items.literals)
    )
    stacks = [np.atleast_2d(stack) for stack in probes.cards]
    unions = [np.bitwise_or.reduce(stack) & root.possible[0] for stack in stacks]
    universe = np.bitwise_or.reduce(unions)
    focus = universe if cards.count(unions[0]) > _WORTH_A_FOCUS * cards.count(universe) else unions[0]
    counts = cards.count(own[side] & (focus & root[side][0]))
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= probes.least[:, 0].min()]
    sides = [[stack[k] for k in order] for stack in own[: 1 + (three_valued and not own.two_valued)]]
    pool, ids = _pooled([root.sure, root[three_valued]], [*sides, *stacks])
    item_ids = np.column_stack([ids[0], ids[len(sides) - 1]])
    probe_ids = np.column_stack([np.broadcast_to(each, len(probes.least)) for each in ids[len(sides) :]])
    for id in np.unique(probe_ids[:, [np.array_equal(union, universe) for union in unions]]).tolist():
        if not (universe & ~pool[id, : len(universe)]).any():
            probe_ids[probe_ids == id] = EVERY
    arranged, blocks = _arranged(pool, [focus] if focus is universe else [focus, universe & ~focus])
    focused, items = ~arranged[:, blocks * BLOCK :].any(axis=1), items.take(order)
    forest = _forest(items, item_ids, counts[order], probes, probe_ids, condense, len(items))
    return forest._replace(cards=arranged, focus=blocks, focused=focused), items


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
    ids = np.arange(2, len(items) + 2).repeat(2).reshape(-1, 2)
    depth = int(np.diff(transactions.offsets).max(initial=0))
    forest = _forest(items, ids, counts, Probes.single(cards.empty(0), 0, least), [[EVERY]], condense, depth)
    return forest._replace(size=len(transactions), rows=rows, starts=starts, places=places), items


def _forest(items: Items, ids: Any, counts: Any, probes: Probes, probe_ids: Any, condense: int, depth: int) -> Forest:
    """With no cards at the root and no index of baskets. The types are fixed, so that the walk is compiled once."""

    def small(array: Any) -> Any:
        return np.array(array, np.int32, order="C")

    return Forest(
        cards=cards.aligned(2, BLOCK),
        focus=1,
        focused=np.ones(len(items) + 2, np.bool_),
        items=small(ids),
        counts=small(counts),
        lengths=small((items.literals >= 0).sum(axis=1)),
        groups=small(items.groups),
        amounts=small(items.amounts),
        caps=small(items.caps),
        shortest=int(items.shortest),
        longest=int(items.longest),
        depth=int(min(depth, items.longest)),
        probes=small(probe_ids),
        sides=small(probes.sides),
        least=small(probes.least),
        lines=np.array(probes.lines, np.float64, order="C"),
        rivals=small(probes.attributes + 1),
        condense=condense,
        size=0,
        rows=small([]),
        starts=np.zeros(0, np.int64),
        places=small([]),
    )


def _pooled(first: list[Card], parts: list[Any]) -> tuple[Card, list[Any]]:
    """One stack that begins with the `first` cards and has each other card once, and where each part's cards are."""
    kept, seen = [stack[0] for stack in first], dict[bytes, int]()

    def place(card: Card) -> int:
        k = seen.setdefault(card[:: 1 + len(card) // _GLIMPSE].tobytes(), len(kept))
        if k < len(kept) and (kept[k] == card).all():
            return k
        kept.append(card)
        return len(kept) - 1

    ids = [np.array([place(card) for card in part], np.intp) for part in parts]
    return _in_blocks(kept), ids


def _in_blocks(stack: list[Card]) -> Card:
    words = len(stack[0])
    copy = cards.aligned(len(stack), cards.padded_words(64 * words + 1))
    copy[:, words:] = 0
    np.stack(stack, out=copy[:, :words])
    return copy


def _arranged(pool: Card, masks: list[Card]) -> tuple[Card, int]:
    """The cards with the rows of each mask in turn, and the number of blocks of the first."""
    from pltr.search.kernels.frames import squeeze_all

    sizes = [cards.padded_words(int(cards.count(mask)) + 1) for mask in masks]
    if len(masks) == 1 and sizes[0] > _WORTH_A_FOCUS * pool.shape[1]:
        pool[:2] &= _in_blocks(masks)
        return pool, pool.shape[1] // BLOCK
    arranged = cards.aligned(len(pool), sum(sizes))
    for mask, start, size in zip(_in_blocks(masks), (0, sizes[0]), sizes, strict=False):
        squeeze_all(arranged, start // BLOCK, size // BLOCK, pool, mask)
    return arranged, sizes[0] // BLOCK
