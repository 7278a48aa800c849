"""Runs the walk: splits a forest into branches, and hands on the candidates of each, a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pltr.search.forest import Forest
from pltr.search.found import Filling, Found, Tree
from pltr.search.items import Items
from pltr.search.runner import Runner
from pltr.search.stack import DONE, NO_ROOM, Output, Stack

Path = tuple[int, ...]

CHUNK = 2**16
_AT_ONCE = 1_500_000
"""So many blocks of cards are read before the work is split: about a millisecond."""
_BRANCHES_FOR_EACH_WORKER = 8
_NO_BUDGET = 2**62


class Chunk(NamedTuple):
    """Candidates: each is a cedent, a probe, and a column of counts."""

    cedents: Filling
    probe: Any
    counts: Any


@dataclass(frozen=True)
class Walk:
    """`finish` turns candidates into rules. `tighten` may raise the guards in the light of the rules so far."""

    forest: Forest
    items: Items
    finish: Callable[[Chunk], Found]
    tighten: Callable[[], Any] | None = None

    def run(self, runner: Runner) -> list[Found]:
        """The rules, in depth-first order however the work is split."""
        end, halt = (len(self.items),), runner.halt
        found, reached = self.follow((), end, 0 if runner.client else _AT_ONCE, halt)
        if reached is None:
            return found
        cuts = [reached, *(cut for cut in self.cuts(runner.workers) if cut > reached), end]
        rest = runner.map(lambda branch: self.follow(branch[0], branch[1], _NO_BUDGET, halt)[0], list(pairwise(cuts)))
        return found + [part for parts in rest for part in parts]

    def cuts(self, workers: int) -> list[Path]:
        """Paths at which one branch ends and the next begins. Where the items are few, their subtrees are cut too."""
        items, wanted = len(self.items), workers * _BRANCHES_FOR_EACH_WORKER * (workers > 1)
        if items >= wanted or len(self.forest.rows):
            return [(first,) for first in sorted({items * k // wanted for k in range(wanted)})]
        each = -(-wanted // items)
        cuts = {
            (first, first + 1 + (items - first - 1) * k * k // each**2)
            for first in range(items)
            for k in range(1, each)
        }
        return sorted(cuts | {(first,) for first in range(items)})

    def follow(self, start: Path, stop: Path, budget: int, halt: Any) -> tuple[list[Found], Path | None]:
        """The rules of one branch and, if the budget ran out, the path to go on from."""
        from pltr.search.kernels.walk import walk

        forest = Forest(*(np.require(x, requirements="W") if isinstance(x, np.ndarray) else x for x in self.forest))
        stack, found, halt = Stack.for_walking(forest), [], np.require(halt, requirements="W")
        cursor, last = np.full(forest.depth + 4, -1), np.array([*stop, -1][:2])
        cursor[: len(start)] = start
        capacity = CHUNK // 16 if self.tighten else CHUNK
        while not halt[0]:
            if self.tighten:
                forest = forest._replace(least=self.tighten())
            out = Output.holding(capacity := min(CHUNK, 2 * capacity), forest)
            why, candidates, nodes = walk(forest, stack, out, cursor, last, budget, halt)
            if candidates:
                tree = Tree(out.parent[:nodes].copy(), out.item[:nodes].copy(), self.items.literals, self.items.seed)
                found.append(
                    self.finish(
                        Chunk(
                            Filling(tree, out.node[:candidates].copy()),
                            out.probe[:candidates].copy(),
                            out.counts[:, :candidates],
                        )
                    )
                )
            if why == NO_ROOM:
                stack = Stack.for_walking(forest, int(stack.frames[1]["end"]))
            elif why == DONE or budget < _NO_BUDGET:
                return found, None if why == DONE else tuple(cursor[: cursor.argmin()].tolist())
        return found, None
