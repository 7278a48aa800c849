"""Runs the walk: splits a forest into branches, and hands on the candidates of each, a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from pltr.search.results.found import Filling, Found, Tree
from pltr.search.runner import Runner
from pltr.search.walking.forest import Forest
from pltr.search.walking.items import Items
from pltr.search.walking.memory import DONE, NO_ROOM, PAUSED, Output, Stack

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

    @staticmethod
    def join(chunks: list[Chunk]) -> Chunk:
        cedents, probes, counts = zip(*chunks, strict=True)
        return Chunk(Filling.join(cedents), np.concatenate(probes), np.hstack(counts))


Piece = Found | Chunk
Spare = list[tuple[Stack, Output]]
"""Memory that a branch is done with, for the next to use."""


@dataclass(frozen=True)
class Walk:
    """`finish` turns candidates into rules. `tighten` may raise the guards in the light of the rules so far."""

    forest: Forest
    items: Items
    finish: Callable[[Chunk], Found]
    tighten: Callable[[], Any] | None = None

    def run(self, runner: Runner) -> list[Found]:
        """The rules, in depth-first order however the work is split."""
        end, halt, spare = (len(self.items),), runner.halt, Spare()
        pieces, reached = self.follow((), end, 0 if runner.client else _AT_ONCE, halt, [] if runner.client else spare)
        if reached is not None:
            cuts = [reached, *(cut for cut in self.cuts(reached[0], runner.workers) if cut > reached), end]
            branches = runner.map(
                lambda ends: self.follow(ends[0], ends[1], _NO_BUDGET, halt, spare)[0], list(pairwise(cuts))
            )
            pieces += chain.from_iterable(branches)
        batches = list(_batched(pieces))
        chunks = [batch for batch in batches if isinstance(batch, list)]
        finished = iter(runner.briefly(lambda batch: self.finish(Chunk.join(batch)), chunks))
        return [batch if isinstance(batch, Found) else next(finished) for batch in batches]

    def cuts(self, start: int, workers: int) -> list[Path]:
        """Paths at which one branch ends and the next begins. Where the items left are few, their trees are cut too."""
        end, wanted = len(self.items), workers * _BRANCHES_FOR_EACH_WORKER * (workers > 1)
        if end - start >= wanted or len(self.forest.rows):
            return [(first,) for first in sorted({start + (end - start) * k // wanted for k in range(wanted)})]
        each, firsts = -(-wanted // (end - start)), range(start, end)
        inner = {(first, first + 1 + (end - first - 1) * k // each) for first in firsts for k in range(1, each)}
        return sorted(inner | {(first,) for first in firsts})

    def follow(self, start: Path, stop: Path, budget: int, halt: Any, spare: Spare) -> tuple[list[Piece], Path | None]:
        """The rules of one branch and, if the budget ran out, the path to go on from.

        Its last candidates are left to be finished with those of other branches, which costs less.
        """
        from pltr.search.kernels.walk import walk

        forest, halt, found = self.forest.writeable(), np.require(halt, requirements="W"), list[Piece]()
        try:
            stack, out = spare.pop()
        except IndexError:
            stack, out = Stack.for_walking(forest), Output.holding(CHUNK // (4 if self.tighten else 1), forest)
        cursor, last = np.full(forest.depth + 4, -1), np.array([*stop, -1][:2])
        cursor[: len(start)] = start
        why, is_last = PAUSED, False
        while not (is_last or halt[0]):
            if self.tighten:
                forest = forest._replace(least=self.tighten())
            why, candidates, nodes = walk(forest, stack, out, cursor, last, budget, halt)
            is_last = why == DONE or (why == PAUSED and budget < _NO_BUDGET)
            if candidates:
                chunk = self._chunk(out, candidates, nodes)
                found.append(chunk if is_last and not self.tighten else self.finish(chunk))
            if why == NO_ROOM:
                stack = Stack.for_walking(forest, int(stack.frames[1]["end"]))
        spare.append((stack, out))
        return found, None if why == DONE else tuple(cursor[: cursor.argmin()].tolist())

    def _chunk(self, out: Output, candidates: int, nodes: int) -> Chunk:
        tree = Tree(out.parent[:nodes].copy(), out.item[:nodes].copy(), self.items.literals, self.items.seed)
        node, probe, counts = (column[..., :candidates].copy() for column in (out.node, out.probe, out.counts))
        return Chunk(Filling(tree, node), probe, counts)


def _batched(pieces: list[Piece]) -> Iterator[Found | list[Chunk]]:
    batch: list[Chunk] = []
    for piece in pieces:
        if batch and (isinstance(piece, Found) or sum(len(chunk.probe) for chunk in batch) >= CHUNK):
            yield batch
            batch = []
        if isinstance(piece, Found):
            yield piece
        else:
            batch.append(piece)
    if batch:
        yield batch
