"""Rules beside their more general rules, which lack some literals of their first hole and are otherwise equal."""

from __future__ import annotations

from typing import Any

import numpy as np

from pltr.errors import MeaningError
from pltr.search import shapes
from pltr.search.results import measures, subsets
from pltr.search.results.found import Filling, Found
from pltr.search.runner import Runner
from pltr.search.significance import corrections, family, scoring
from pltr.search.task import Task
from pltr.search.walking import items
from pltr.semantics import core
from pltr.symbols.statistics.predicates import Design, Hypothesis, Predicate
from pltr.syntax.nodes import Name
from pltr.trees import find, rewrite

_AGAINST_A_GROUP = {"z": "z", "wilcoxon": "mann_whitney"}


def _group(task: Task, test: core.Test) -> core.Term | None:
    """The sample that a longer cedent makes smaller, on whichever side of the test it stands."""
    narrowed = (x for x in test.samples if any(shapes.narrows(hole, core.Count(x)) for hole in task.free))
    return next(narrowed, None) if test.predicate.design in (Design.TWO_SAMPLES, Design.ONE_SAMPLE) else None


def _hole(task: Task) -> str | None:
    """The hole that is generalised: the antecedent's, or the group's."""
    if task.options.only == "distinct":
        group = (test := family.sole_test(task.formula)) and _group(task, test)
        holes = [hole for hole in task.free if group and shapes.narrows(hole, core.Count(group))]
    else:
        antecedents = [rule.table.antecedent for rule in find(task.formula, core.Rule)[:1]]
        holes = [hole.name for each in antecedents for hole in find(each, core.Hole) if hole.name in task.free]
    return next((hole for hole in holes if not items.disjunctions(task.spaces[hole].whole)), None)


def validate(task: Task) -> None:
    if _hole(task) is None:
        needed = (
            "one test of groups, with a conjunction that selects one of them"
            if task.options.only == "distinct"
            else "a 4ft rule with a conjunction in its antecedent"
        )
        raise MeaningError(f'`only = "{task.options.only}"` needs {needed}', task.statement.span)


def contexts(found: Found, *apart: str) -> Any:
    """A key for each rule, which is equal where the variant and all but some holes are."""
    variants = subsets.keys(found.columns["variant"][:, None], seed=1)
    others = (
        subsets.keys(filling.rows, seed=2 + k)
        for k, (hole, filling) in enumerate(found.fillings.items())
        if hole not in apart
    )
    return sum(others, variants)


def _index(task: Task, found: Found) -> tuple[str, subsets.Index]:
    hole = _hole(task)
    assert hole
    return hole, subsets.Index(found.fillings[hole].rows, contexts(found, hole))


def improving(task: Task, found: Found, runner: Runner) -> Any:
    """The rules that are better than every more general one: those that arules does not call redundant."""
    scores = measures.scores(task.options.by or Name("confidence"), found.columns, task.scope)
    kept = np.ones(len(found), np.bool_)
    for specific, general in _index(task, found)[1].more_general(kept):
        kept[specific[scores[general] >= scores[specific] - 1e-15 * abs(scores[specific])]] = False
    return kept


def distinct(task: Task, found: Found, runner: Runner) -> Any:
    """Aumann and Lindell's sub-rules: the group differs significantly from the rest of each more general group."""
    (hole, index), kept = _index(task, found), np.ones(len(found), np.bool_)
    pairs = list(index.more_general(kept))
    specific, general = (np.concatenate([np.zeros(0, np.intp), *(pair[k] for pair in pairs)]) for k in (0, 1))
    both = found.take(specific)
    both.fillings[hole + "'"] = Filling(index.rows, general)
    p = np.ones(len(both))
    for k, variant in enumerate(task.variants):
        test, own = family.sole_test(variant.formula), both.columns["variant"] == k
        group = test and _group(task, test)
        assert test and group
        wider = rewrite(group, lambda node: core.Hole(hole + "'") if node == core.Hole(hole) else None)
        against_the_rest = core.Test(
            _of_two_groups(task, test.predicate),
            (group, core.Difference(wider, group, schema=group.schema)),
            Hypothesis(),
        )
        p[own] = np.nan_to_num(scoring.score(task, against_the_rest, both.take(own), runner).outcome.p_value, nan=1)
    correction = "holm" if task.options.correction == "permutation" else task.options.correction
    kept[specific[corrections.adjust(p, correction) > float(1 - task.options.level)]] = False
    return kept


def _of_two_groups(task: Task, predicate: Predicate) -> Predicate:
    """The test itself, or the nearest one if it compares a group with a number."""
    if predicate.design is Design.TWO_SAMPLES:
        return predicate
    return task.scope.predicates[_AGAINST_A_GROUP.get(predicate.name, "welch"), Design.TWO_SAMPLES]
