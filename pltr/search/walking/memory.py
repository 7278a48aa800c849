"""The memory that one walk works in and writes to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pltr.data import cards
from pltr.search.walking.forest import Forest

DONE, PAUSED, NO_ROOM = range(3)
"""Why a walk ended."""

FRAMES = 8

_NODE = np.dtype(
    [
        *((name, np.int64) for name in ("item", "length", "frame", "id", "probes", "extensions", "next", "last")),
        ("cards", np.int64, 2),
        ("sizes", np.int64, 2),
    ]
)
"""`cards` and `sizes` are of the rows surely and possibly in the node; a size is -1 until it is needed. `id` is its
place in the output, -1 for the root and -2 for none. It will follow its extensions from `next` to before `last`."""

_FRAME = np.dtype([(name, np.int64) for name in ("blocks", "focus", "end")])
"""The length of a frame's cards, of which the first `focus` blocks are the focus, and where it ends in the arena."""


class Stack(NamedTuple):
    """The first five have a row for each depth."""

    nodes: Any
    own: Any
    extensions: Any
    counts: Any
    probes: Any
    frames: Any
    addresses: Any
    stamps: Any
    arena: Any
    used: Any
    found: Any
    tally: Any

    @staticmethod
    def for_walking(forest: Forest, room: int = 0) -> Stack:
        """`room` is a number of bytes that the frames need at least."""
        depths, items, (probes, counts) = forest.depth + 3, len(forest.counts) + 1, forest.probes.shape
        words = cards.padded_words(int(forest.counts.max(initial=0)) + 1) if len(forest.rows) else forest.cards.shape[1]
        return Stack(
            np.zeros(depths, _NODE),
            cards.aligned(depths, 2 * words),
            np.empty((depths, items), np.int32),
            np.empty((depths, items), np.int32),
            np.empty((depths, probes), np.int32),
            np.zeros(FRAMES, _FRAME),
            np.empty((FRAMES, len(forest.focused)), np.int64),
            np.zeros(len(forest.focused), np.int64),
            cards.aligned(1, cards.padded_words(64 * max(2 * forest.cards.size, 2**20, room // 4)))[0],
            np.zeros(len(forest.caps), np.int32),
            np.empty((probes, counts), np.int64),
            np.empty(items, np.int32),
        )


class Output(NamedTuple):
    """A candidate is a node, a probe and their counts. A node is its parent and its last item."""

    node: Any
    probe: Any
    counts: Any
    parent: Any
    item: Any

    @staticmethod
    def holding(capacity: int, forest: Forest) -> Output:
        size = capacity + len(forest.probes) + forest.depth + 2
        return Output(*(np.empty(shape, np.int32) for shape in (size, size, (len(forest.sides), size), size, size)))
