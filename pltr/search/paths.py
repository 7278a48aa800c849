"""The two general ways to search: list every filling, or walk one hole against the fillings of the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from pltr.search import shapes
from pltr.search.batches import judging
from pltr.search.batches.fillings import Fillings
from pltr.search.batches.judging import Candidates, judge
from pltr.search.results import measures
from pltr.search.results.found import Found
from pltr.search.results.harvest import Harvest
from pltr.search.runner import Runner
from pltr.search.task import Task, Variant
from pltr.search.walking import frequent, items, planting, probing
from pltr.search.walking.branches import Chunk, Walk
from pltr.search.walking.probing import Probing
from pltr.search.walking.transactions import most_rows
from pltr.semantics import core
from pltr.symbols.expressions import Comparison, Constant
from pltr.trees import find

_LISTED = 4096
_VALUES = 2**23
"""A part that aggregates reads about so many."""
_PROBE_BYTES = 2**26


def by_listing(task: Task, variant: Variant, harvest: Harvest, runner: Runner) -> list[Found]:
    fillings = Fillings(task, variant, list(task.spaces), runner)
    rows = task.relation[1].size if task.relation else _VALUES
    step = int(np.clip(_VALUES // max(1, rows), 64, _LISTED)) if find(variant.formula, core.Aggregate) else _LISTED
    step = max(step, fillings.size // 100_000)
    halt = runner.halt

    def work(start: int) -> list[Found]:
        blocks = (
            fillings.block(begin, min(_LISTED, start + step - begin))
            for begin in range(start, start + step, _LISTED)
            if not halt[0]
        )
        return [harvest.gather(judge(Candidates(task, block), variant.formula)) for block in blocks if len(block)]

    return [found for part in runner.map(work, fillings.starts(step)) for found in part]


def by_walking(task: Task, variant: Variant, harvest: Harvest, runner: Runner, hole: str) -> list[Found]:
    assert task.relation
    space, usable, most, found = task.spaces[hole], frequent.usable(task, variant), most_rows(task), []
    apart = [x for x in shapes.conjuncts(variant.formula) if not shapes.mentions(x, hole) and shapes.demand(x)]
    step = max(16, _PROBE_BYTES // max(1, task.relation[1].everything.nbytes))
    for others in Fillings(task, variant, [other for other in task.spaces if other != hole], runner).blocks(
        min(step, 20_000)
    ):
        for conjunct in apart:
            others = others.take(Candidates(task, others).are(True, conjunct))
        if not len(others):
            continue
        plan = Probing(task, variant, hole, others)
        probes = plan.probes()
        for each in items.of_space(
            space, task.literals, usable, most >= probes.least[:, 0].min(), rivals=bool(others.fillings)
        ):
            rival = np.isin(probes.attributes, task.literals.attribute[list(each.seed)]).any(axis=1, keepdims=True)
            own = replace(probes, least=np.where(rival, task.relation[1].size + 1, probes.least))
            finish = _finisher(task, variant, hole, others, plan.shapes, each.exact, harvest)
            found += Walk(*planting.dense(task, space, each, own), finish, _tightener(plan, own.least, harvest)).run(
                runner
            )
    return found


def _finisher(
    task: Task, variant: Variant, hole: str, others: Found, sizes: Any, exact: bool, harvest: Harvest
) -> Callable[[Chunk], Found]:
    def finish(chunk: Chunk) -> Found:
        found = Found(Found(others.fillings).take(chunk.probe).fillings | {hole: chunk.cedents})
        candidates = Candidates(task, found, probing.tallies(sizes, chunk))
        if not exact:
            candidates = candidates.take(task.spaces[hole].allows(chunk.cedents.rows))
        rules = harvest.gather(judge(candidates, variant.formula))
        if 8 * len(rules) < len(chunk.cedents.cedents):
            rules.fillings[hole] = rules.fillings[hole].trimmed()
        return rules

    return finish


def _tightener(plan: Probing, least: Any, harvest: Harvest) -> Callable[[], Any] | None:
    """For `top`: the guards of a quantifier that also asks for the score of the worst rule so far."""
    tables = find(plan.variant.formula, core.Table)
    if not (harvest.top and harvest.by and len(tables) == 1) or (column := plan.guard_of(tables[0])) is None:
        return None
    columns = dict.fromkeys(judging.column_names(plan.variant.formula))
    measure = measures.expression(measures.merit(harvest.by), columns, plan.task.scope)
    if find(measure, measures.Reported):
        return None
    state: list[Any] = [-np.inf, least.astype(np.int32)]

    def tighten() -> Any:
        if state[0] < (threshold := harvest.threshold) < np.inf:
            enough = Comparison(">=", measure, Constant(Fraction(threshold - 1e-9 * max(1, abs(threshold)))))
            raised = state[1].copy()
            raised[:, column] = np.maximum(raised[:, column], plan.least(enough, (tables[0],), 0))
            state[:] = threshold, raised
        return state[1]

    return tighten
