"""Tests that keep their level on any values, for a second opinion on small samples.

They use ranks, whose normal approximation errs on the safe side. Where one value fills most of the rows that fails
too, and Fisher's exact test counts the rows above or below that value.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pltr.symbols import tails
from pltr.symbols.statistics import distributions, matrices, ranks
from pltr.symbols.statistics.predicates import Hypothesis, Outcome, Predicate, Samples, whole


def version_of(predicate: Predicate) -> Predicate:
    """The cautious test of the same question."""

    def score(samples: Samples, hypothesis: Hypothesis) -> Outcome:
        return Outcome(TESTS[predicate.name](samples) / (1 if hypothesis.side == "two-sided" else 2))

    return replace(predicate, score=score, summarise=whole)


def usual_value(values: Any) -> Any:
    """The value of more than half the rows, if there is one."""
    middle = np.sort(values)[len(values) // 2]
    return middle if 2 * np.count_nonzero(values == middle) > len(values) else None


def _apart(x: Any, y: Any) -> float:
    """Two-sided, as are all of these."""
    if not len(x) or not len(y):
        return 1.0
    if (usual := usual_value(np.concatenate([x, y]))) is None:
        return float(ranks.mann_whitney(ranks.rank_sums([x, y], Hypothesis()), Hypothesis()).p_value)
    a, c = np.array([[np.count_nonzero(each > usual), np.count_nonzero(each < usual)] for each in (x, y)])
    b, d = len(x) - a, len(y) - c
    return 2 * float(min(tails.fisher(a, b, c, d).min(), tails.fisher(b, a, d, c).min()))


def _locations(samples: Samples) -> float:
    """The least p-value of a sample against the rest in one attribute, times the number of those tests."""
    tables = [sample.reshape(len(sample), -1) for sample in samples]
    found = [
        _apart(x, y)
        for k in range(len(tables) if len(tables) > 2 else 1)
        for x, y in zip(tables[k].T, np.concatenate([*tables[:k], *tables[k + 1 :]]).T, strict=True)
    ]
    return min(found) * len(found)


def _spreads(samples: Samples) -> float:
    """Distances from the common median. Those from each sample's own are too liberal on skewed values."""
    centre = np.median(np.concatenate(samples).astype(np.float64))
    return _apart(*(abs(sample - centre) for sample in samples))


def _correlation(samples: Samples) -> float:
    for x, y in samples, samples[::-1]:
        if (usual := usual_value(x)) is not None:
            return min(_apart(y[side], y[~side]) for side in (x > usual, x < usual))
    rho = np.corrcoef([ranks.ranked(sample)[0] for sample in samples])[0, 1]
    return float(distributions.normal(rho * np.sqrt(len(samples[0]) - 1), "two-sided")[0])


def _dependence(samples: Samples) -> float:
    """The chance of just this table, given its margins. No exact test has a smaller p-value."""
    from scipy.special import gammaln

    row_sizes, column_sizes, _, observed = matrices.contingency(samples)
    margins = np.concatenate([row_sizes, column_sizes])
    return float(np.exp(gammaln(margins + 1).sum() - gammaln(observed + 1).sum() - gammaln(len(samples[0]) + 1)))


TESTS: dict[str, Callable[[Samples], float]] = {
    **dict.fromkeys(("mann_whitney", "kruskal", "hotelling"), _locations),
    **dict.fromkeys(("pearson", "spearman", "kendall"), _correlation),
    "variance": _spreads,
    "chi2": _dependence,
}
