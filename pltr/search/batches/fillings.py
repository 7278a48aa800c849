"""Every way to fill some holes, a block at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from pltr import limits
from pltr.search.results.found import Filling, Found, stacked
from pltr.search.runner import Runner
from pltr.search.spaces import cedents
from pltr.search.task import Task, Variant
from pltr.search.walking import frequent

FEW = 1000
"""So many cedents are listed in any case."""
_FEW_WORDS = 1_000_000


def are_quickly_listed(task: Task, count: int) -> bool:
    """Whether so many fillings are judged in a small part of the time that loading the kernels takes."""
    return count <= 20 * FEW and count * (len(task.relation[1].everything) if task.relation else 1) <= _FEW_WORDS


class Fillings:
    """The product of the holes' cedents, less those with too few rows. Each pair of holes is one factor."""

    def __init__(self, task: Task, variant: Variant, holes: Sequence[str], runner: Runner) -> None:
        self.task = task
        usable = frequent.usable(task, variant)
        self.factors = [{hole: _cedents(task, variant, hole, usable, runner)} for hole in holes if hole in task.free]
        singles = np.arange(len(task.literals), dtype=np.int32)[:, None]
        for pair in task.pairs:
            kept = usable[pair.first]
            self.factors.append(
                {
                    hole: Filling(singles, ids[kept])
                    for hole, ids in zip(pair.holes, (pair.first, pair.second), strict=True)
                }
            )
        self.shape = [len(next(iter(factor.values())).index) for factor in self.factors]
        self.size = math.prod(self.shape)
        if self.size > 2**40:
            raise frequent.too_many_candidates(task, self.size)

    def starts(self, step: int) -> range:
        return range(0, self.size, step)

    def block(self, start: int, step: int) -> Found:
        """Those of so many fillings in which no two factors share an attribute."""
        flat = np.arange(start, min(start + step, self.size))
        indices = np.unravel_index(flat, self.shape) if self.shape else ()
        chosen = [
            {hole: Filling(x.cedents, x.index[index]) for hole, x in factor.items()}
            for factor, index in zip(self.factors, indices, strict=True)
        ]
        found = Found(
            {hole: filling for factor in chosen for hole, filling in factor.items()},
            {"variant": np.zeros(len(flat), np.int32)},
        )
        apart = np.ones(len(flat), np.bool_)
        if len(chosen) > 1:
            attributes = [self.task.literals.attributes_of(next(iter(factor.values())).rows) for factor in chosen]
            for one, other in combinations(attributes, 2):
                for column in one.T:
                    apart &= (column < 0) | (column[:, None] != other).all(axis=1)
        return found.take(apart)

    def blocks(self, step: int) -> Iterator[Found]:
        return (found for start in self.starts(step) if len(found := self.block(start, step)))


def _cedents(task: Task, variant: Variant, hole: str, usable: Any, runner: Runner) -> Filling:
    space = task.spaces[hole]
    if (
        space.whole.longest == 1 == space.whole.shortest
        and space.flat
        and not space.whole.containing
        and len(space.literals) <= FEW
    ):
        return Filling.of(space.literals[usable[space.literals], None])
    bound = cedents.bound(space)
    many = bound > FEW and not are_quickly_listed(task, bound)
    if many and space.whole.operator == "and" and (guard := frequent.guard(task, variant, hole)):
        return frequent.frequent(task, space, usable, guard, runner, frequent.Capped(task)).fillings[""]
    if bound > limits.CANDIDATES:
        raise frequent.too_many_candidates(task)
    return Filling.of(stacked(list(cedents.listed(space, usable))))
