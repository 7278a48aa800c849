"""From the fillings that meet a formula's plain parts to those whose tests are significant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pltr.search import shapes
from pltr.search.batches.judging import Candidates
from pltr.search.results.found import Found
from pltr.search.runner import Runner
from pltr.search.significance import confirmation, corrections, permutations, scoring
from pltr.search.task import Task
from pltr.semantics import core
from pltr.trees import find


def sole_test(formula: core.Formula) -> core.Test | None:
    """The test, if the formula is one test and some conjuncts that have none."""
    tested = [conjunct for conjunct in shapes.conjuncts(formula) if find(conjunct, core.Test)]
    return tested[0] if len(tested) == 1 and isinstance(tested[0], core.Test) else None


def column_names(formula: core.Formula) -> list[str]:
    first = find(formula, core.Test)[0]
    sizes = [f"n{k + 1}" for k in range(1 if first.predicate.design.by_object else len(first.samples))]
    return ["lower", "upper", "p_value", "adjusted_p", "log10_p", "statistic", "estimate", "effect_size", *sizes]


def significant(task: Task, parts: Sequence[Found], runner: Runner) -> tuple[Found, int, int]:
    """From a part for each variant: the rules kept, the size of the family, and how many were not confirmed."""
    options, alpha = task.options, float(1 - task.options.level)
    parts = [_scored(task, variant.formula, part, runner) for variant, part in zip(task.variants, parts, strict=True)]
    tests = [sole_test(variant.formula) for variant in task.variants]
    p = np.concatenate([part.columns["p_value"] for part in parts])
    if options.correction == "permutation":
        log_p = np.concatenate([part.columns["log10_p"] for part in parts]) * np.log(10)
        adjusted = permutations.adjust(task, [test for test in tests if test], parts, log_p, runner)
    else:
        adjusted = corrections.adjust(p, options.correction)
    findings, kept = int((adjusted <= alpha).sum()), []
    share = {"holm": 1 / (len(p) - findings + 1), "bh": findings / max(1, len(p))}
    threshold = alpha * share.get(options.correction, 1 / max(1, len(p)))  # what a raw p-value had to reach
    ends = np.cumsum([len(part) for part in parts])
    for test, part, own in zip(tests, parts, np.split(adjusted, ends[:-1]), strict=True):
        part = part.with_columns(adjusted_p=own).take(own <= alpha)
        if test and options.confirm and options.correction not in ("none", "permutation"):
            sizes = [part.columns[name] for name in column_names(test) if name[0] == "n"]
            part = part.take(confirmation.confirmed(task, test, part, sizes, threshold, runner))
        kept.append(part)
    return Found.concatenate(kept), len(p), findings - sum(map(len, kept))


def _scored(task: Task, formula: core.Formula, found: Found, runner: Runner) -> Found:
    """The fillings whose tests are all defined. With several tests, the p-value is one minus the lower bound."""
    scores = {test: scoring.score(task, test, found, runner) for test in find(formula, core.Test)}
    point, candidates = task.scope.settings.tests == "point", Candidates(task, found)

    def bounds(part: core.Formula) -> tuple[Any, Any]:
        """One minus the lower bound, which keeps the digits of a small p-value, and the upper bound."""
        if not find(part, core.Test):
            return 1.0 - candidates.are(True, part), 1.0 - candidates.are(False, part)
        if isinstance(part, core.Test):
            return (p := scores[part].outcome.p_value), 1 - p * point
        if isinstance(part, core.Negation):
            return bounds(part.operand)[::-1]
        assert isinstance(part, core.Conjunction | core.Disjunction)
        return joined(isinstance(part, core.Conjunction), part.operands)

    def joined(conjunction: bool, operands: Sequence[core.Formula]) -> tuple[Any, Any]:
        doubts, uppers = zip(*map(bounds, operands), strict=True)
        if conjunction:
            return np.minimum(sum(doubts), 1), np.minimum.reduce(uppers)
        return np.minimum.reduce(doubts), np.minimum(sum(uppers), 1)

    p, upper = joined(True, [conjunct for conjunct in shapes.conjuncts(formula) if find(conjunct, core.Test)])
    first, sizes = next(iter(scores.values()))
    with np.errstate(divide="ignore"):
        log10_p = first.log_p / np.log(10) if sole_test(formula) else np.log10(p)
    columns = 1 - p, upper, p, p, log10_p, first.statistic, first.estimate, first.effect, *sizes
    defined = np.all([~np.isnan(each.outcome.p_value) for each in scores.values()], axis=0)
    return found.with_columns(**dict(zip(column_names(formula), columns, strict=True))).take(defined)
