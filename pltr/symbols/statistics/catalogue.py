"""The built-in tests. This table is the only place to add one."""

from __future__ import annotations

from pltr.data.domains import DISCRETE, Kind
from pltr.symbols.statistics import matrices, moments, ranks
from pltr.symbols.statistics.predicates import Design, Predicate, whole

_NUMBERS = frozenset({Kind.INTEGER, Kind.REAL, Kind.DATE, Kind.BOOLEAN})
_ORDERED = _NUMBERS | {Kind.ORDINAL}
_TWO, _ONE, _PAIRED, _MANY = Design.TWO_SAMPLES, Design.ONE_SAMPLE, Design.PAIRED, Design.MANY_SAMPLES
_MEANS = _NUMBERS, "difference of means", "Cohen's d"
_MEAN = _NUMBERS, "mean", "Cohen's d"
_BISERIAL = "rank-biserial r"

_SHARES = frozenset({Kind.BOOLEAN}), "difference of shares", "Cohen's h"

# The name, the design, the test and the summary that it needs; then what it takes, estimates, and calls its effect.
_TESTS = [
    Predicate("z", _TWO, moments.z, moments.of_each, *_MEANS),
    Predicate("t", _TWO, moments.t, moments.of_each, *_MEANS, least=1),
    Predicate("welch", _TWO, moments.welch, moments.of_each, *_MEANS),
    Predicate("proportion", _TWO, moments.proportion, moments.of_each, *_SHARES, least=1),
    Predicate("variance", _TWO, moments.variance, moments.of_each,
        _NUMBERS, "ratio of variances", "ratio of deviations", shifts=False),
    Predicate("mann_whitney", _TWO, ranks.mann_whitney, ranks.rank_sums,
        _ORDERED, "chance of the greater value", _BISERIAL, least=1),
    Predicate("ks", _TWO, ranks.kolmogorov_smirnov, whole, _ORDERED, "difference of medians", "distance D", least=1),
    Predicate("hotelling", _TWO, matrices.hotelling, whole,
        _NUMBERS, "distance of means", "Mahalanobis D", least=1, multivariate=True, directional=False, shifts=False),

    Predicate("paired_t", _PAIRED, moments.one_t, moments.of_differences, _NUMBERS, "mean difference", "Cohen's d"),
    Predicate("wilcoxon", _PAIRED, ranks.wilcoxon, ranks.differences,
        _ORDERED, "median difference", _BISERIAL, least=1),

    Predicate("z", _ONE, moments.one_z, moments.of_each, *_MEAN),
    Predicate("t", _ONE, moments.one_t, moments.of_each, *_MEAN),
    Predicate("wilcoxon", _ONE, ranks.wilcoxon, ranks.differences, _NUMBERS, "median", _BISERIAL, least=1),

    Predicate("anova", _MANY, moments.anova, moments.of_each,
        _NUMBERS, "range of means", "eta squared", least=1, directional=False),
    Predicate("kruskal", _MANY, ranks.kruskal, whole,
        _ORDERED, "range of medians", "epsilon squared", least=1, directional=False),

    Predicate("pearson", Design.CORRELATED, moments.pearson, moments.of_pairs, _NUMBERS, "r", "r squared", least=3),
    Predicate("spearman", Design.CORRELATED, moments.pearson, ranks.of_ranked_pairs,
        _ORDERED, "rho", "rho squared", least=3),
    Predicate("kendall", Design.CORRELATED, ranks.kendall, whole, _ORDERED, "tau", "tau"),
    Predicate("chi2", Design.DEPENDENT, matrices.chi2, whole,
        DISCRETE | {Kind.INTEGER}, "phi squared", "Cramér's V", directional=False),
]  # fmt: skip

PREDICATES = {(test.name, test.design): test for test in _TESTS}
