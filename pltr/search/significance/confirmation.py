"""A second opinion on the findings whose samples are too small for the skew of their attribute.

A test on moments takes a mean to be normal. Far out in the tail, where a corrected test decides, that is wrong by a
factor of about exp(skew · z³ / 3√n). Where that is large, a finding must also pass a test that errs the other way.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from pltr.search.batches import summaries
from pltr.search.results.found import Found
from pltr.search.runner import Runner
from pltr.search.significance import scoring
from pltr.search.task import Task
from pltr.semantics import core
from pltr.symbols.statistics import distributions
from pltr.symbols.statistics.catalogue import PREDICATES
from pltr.symbols.statistics.predicates import Design

_TINY = 10
_TOLERATED = np.log(1.5)

_OTHERS = {
    ("welch", Design.TWO_SAMPLES): ["t"],
    ("t", Design.TWO_SAMPLES): ["welch"],
    ("z", Design.TWO_SAMPLES): ["t", "welch"],
    ("proportion", Design.TWO_SAMPLES): ["welch"],
    ("z", Design.ONE_SAMPLE): ["t"],
    ("t", Design.ONE_SAMPLE): [],
    ("paired_t", Design.PAIRED): [],
    ("pearson", Design.CORRELATED): ["spearman"],
    ("anova", Design.MANY_SAMPLES): ["kruskal"],
}
"""A small group of skewed values that lacks a large one has too small a variance, which fools Welch's test but not
the pooled one; a group that has a large one fools only the pooled test."""


def confirmed(task: Task, test: core.Test, found: Found, sizes: list[Any], threshold: float, runner: Runner) -> Any:
    """Which findings stand, if a p-value must not pass `threshold`."""
    from scipy.special import ndtri

    key, stands = (test.predicate.name, test.predicate.design), np.ones(len(found), np.bool_)
    if task.relation is None or key not in _OTHERS or test.predicate is not PREDICATES[key] or not len(found):
        return stands
    values, design = summaries.values_of(test.samples, task.relation[1]), key[1]
    columns = [values[0] - values[1]] if design is Design.PAIRED else list({id(x): x for x in values}.values())
    shapes = [_shape(column) for column in columns]
    skews = [abs(skew) for skew, _ in shapes]
    skew = np.prod(skews) / 2 if design is Design.CORRELATED else max(skews)
    n, z = np.minimum.reduce(sizes), -ndtri(min(threshold, 0.25))
    error = skew * z**3 / (3 * np.sqrt(n)) + (z**4 / (4 * n) if key[0] == "z" else 0)
    if not len(doubtful := np.flatnonzero((error > _TOLERATED) | (n < _TINY))):
        return stands
    again = found.take(doubtful)
    for name in _OTHERS[key]:
        p = scoring.score(task, replace(test, predicate=PREDICATES[name, design]), again, runner).outcome.p_value
        stands[doubtful] &= p <= threshold
    if design in (Design.ONE_SAMPLE, Design.PAIRED):
        mean = scoring.score(task, test, again, runner).outcome.estimate
        statistic = (mean - float(test.hypothesis.delta)) * np.sqrt(n[doubtful]) / shapes[0][1]
        stands[doubtful] &= distributions.normal(statistic, test.hypothesis.side)[0] <= threshold
    return stands


def _shape(column: Any) -> tuple[float, float]:
    """The skewness and the standard deviation of the known values."""
    known = column[np.isfinite(column)]
    deviations = known - known.mean()
    squares = deviations * deviations
    deviation = float(np.sqrt(squares.mean()))
    return (float(np.einsum("i,i", squares, deviations) / len(known) / deviation**3) if deviation else 0.0), deviation
