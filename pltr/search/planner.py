"""Chooses the way to run a task: the first of the tuned ones that fits its formula, or else the evaluator."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pltr import limits
from pltr.errors import MeaningError
from pltr.search import paths, shapes
from pltr.search.batches import fillings
from pltr.search.itemsets import rules, sets
from pltr.search.results.found import Found
from pltr.search.results.harvest import Harvest
from pltr.search.runner import Runner
from pltr.search.spaces import cedents
from pltr.search.task import Task, Variant
from pltr.search.walking import frequent, items
from pltr.semantics import core
from pltr.trees import find


class Plan(NamedTuple):
    """`run` gives the fillings that meet all but the formula's tests, in a repeatable order."""

    name: str
    description: str
    run: Callable[[Task, Variant, Harvest, Runner], list[Found]]
    walked: str | None = None


def plan(task: Task) -> Plan:
    options, algorithm = task.options, task.options.algorithm
    how = f"by {algorithm}" if algorithm else "by a walk over cards"
    if (condensed := options.only in ("closed", "maximal")) or algorithm or not _is_small(task):
        if hole := sets.hole_of(task):
            return Plan("itemsets", f"find the frequent itemsets of ?{hole} {how}", sets.run, hole)
        if condensed:
            hint = "write `mine count(R(?items)) >= 10 where ?items = conj(*)`"
            raise MeaningError(f'`only = "{options.only}"` is for frequent itemsets', task.statement.span, hint)
        if rules.fits(task) and (algorithm or rules.is_quicker(task)):
            return Plan(
                "rules from itemsets", f"find the frequent itemsets {how}, and split each into rules", rules.run
            )
        if algorithm:
            hint = "that is `count(R(?s)) >= n`, or `R{?x ~[...] ?y}` with plain conjunctions and no unknown rows"
            raise MeaningError(
                f'`algorithm = "{algorithm}"` needs frequent itemsets or their rules', task.statement.span, hint
            )
        if hole := _walked(task):
            others = " and ".join(f"?{other}" for other in task.spaces if other != hole)
            description = f"walk ?{hole} depth first over cards" + (
                f", against each filling of {others}" if others else ""
            )
            return Plan("walk", description, partial(paths.by_walking, hole=hole), hole)
    return Plan("evaluator", "list the fillings, and evaluate them in batches", paths.by_listing)


def _is_small(task: Task) -> bool:
    sizes = [*map(cedents.bound, task.free.values()), *(len(pair.first) for pair in task.pairs)]
    weight = 5 if find(task.formula, core.Test) else 1  # many tests load the kernels in any case
    return fillings.are_quickly_listed(task, weight * math.prod(sizes))


def _walked(task: Task) -> str | None:
    """The hole with the most cedents among those that the formula bounds."""
    if task.relation is None:
        return None
    demands = [*shapes.demands(task.formula), *shapes.least_samples(task.formula)]
    holes = [
        hole for hole in task.free if any(shapes.narrows(hole, each) for demand in demands for each in demand.counted)
    ]
    for hole in sorted(
        holes, key=lambda hole: (task.spaces[hole].whole.operator != "and", -cedents.bound(task.spaces[hole]))
    ):
        space, room = task.spaces[hole], limits.SEARCH_BYTES // 4
        if not items.disjunctions(space.whole) and len(space.literals) * task.relation[1].everything.nbytes <= room:
            return hole
        if frequent.card_bytes(task, space, frequent.least_of(task, hole)) <= room:
            return hole
    return None
