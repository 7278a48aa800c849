"""Tests on ranks."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np

from pltr.symbols.statistics import distributions, moments
from pltr.symbols.statistics.predicates import Hypothesis, Outcome, Samples, whole

_EXACT = 8
"""As in SciPy, the Mann-Whitney test is exact if a sample has no more rows than this and there are no ties."""


class RankSums(NamedTuple):
    """`wins` counts the pairs in which the first sample is greater, ties by half. `ties` sums t³ − t over ties."""

    m: Any
    n: Any
    wins: Any
    ties: Any


def ranked(values: Any) -> tuple[Any, Any]:
    """Average ranks, and the sum of t³ − t over the groups of ties."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group], _ties(sizes)


def _ties(sizes: Any) -> Any:
    return (sizes.astype(np.float64) ** 3 - sizes).sum()


def rank_sums(samples: Samples, hypothesis: Hypothesis) -> RankSums:
    x, y = (np.sort(sample) for sample in whole(samples, hypothesis))
    wins = (np.searchsorted(y, x, "left").sum() + np.searchsorted(y, x, "right").sum()) / 2
    pooled = np.sort(np.concatenate([x, y]), kind="stable")
    sizes = np.diff(np.flatnonzero(pooled[1:] != pooled[:-1]), prepend=-1, append=len(pooled) - 1)
    return RankSums(np.int64(len(x)), np.int64(len(y)), wins, _ties(sizes))


def mann_whitney(sums: RankSums, hypothesis: Hypothesis) -> Outcome:
    m, n, wins, ties = (np.asarray(x, np.float64) for x in sums)
    size, both = m + n, hypothesis.side == "two-sided"
    u = np.maximum(wins, m * n - wins) if both else wins
    spread = np.sqrt(m * n / 12 * (size + 1 - ties / (size * (size - 1))))
    p, log_p = distributions.normal((u - m * n / 2 - 0.5) / np.where(ties < size**3 - size, spread, np.nan), "greater")
    if (exact := (np.minimum(m, n) <= _EXACT) & (m * n > 0) & (ties == 0)).any():
        p = np.array(p)
        p[exact] = _exact_tail(*(x[exact].astype(np.int64) for x in (np.minimum(m, n), np.maximum(m, n), m * n - u)))
        log_p = np.where(exact, np.log(p), log_p)
    if both:
        p, log_p = np.minimum(2 * p, 1), np.minimum(log_p + np.log(2), 0)
    return Outcome(p, log_p, wins, wins / (m * n), 2 * wins / (m * n) - 1)


def _exact_tail(small: Any, large: Any, most: Any) -> Any:
    """The chance of at most so many wins. Their generating function is a Gaussian binomial coefficient."""
    tails = np.empty(len(most))
    for m, n in set(zip(small.tolist(), large.tolist(), strict=True)):
        chosen = (small == m) & (large == n)
        upper = 2 * most[chosen] >= m * n
        reach = np.where(upper, m * n - 1 - most[chosen], most[chosen])
        ways = np.zeros(reach.max(initial=0) + 2)
        ways[1] = 1
        for k in range(1, m + 1):
            ways[n + k :] -= ways[: max(0, len(ways) - n - k)].copy()
            for start in range(k):
                ways[start::k] = np.cumsum(ways[start::k]) * k / (n + k)
        lower = np.cumsum(ways)[reach + 1]
        tails[chosen] = np.where(upper, 1 - lower, lower)
    return tails


def of_ranked_pairs(samples: Samples, hypothesis: Hypothesis) -> moments.Comoments:
    return moments.of_pairs([ranked(sample)[0] for sample in samples], hypothesis)


def kruskal(samples: Samples, _: Hypothesis) -> Outcome:
    sizes = np.array([len(sample) for sample in samples])
    ranks, ties = ranked(np.concatenate(samples))
    n, means = float(len(ranks)), np.add.reduceat(ranks, np.cumsum(sizes) - sizes) / sizes
    if ties >= n**3 - n:
        return Outcome()
    h = 12 / (n * (n + 1)) * (sizes @ (means - (n + 1) / 2) ** 2) / (1 - ties / (n**3 - n))
    return Outcome(
        *distributions.chi_square(h, len(samples) - 1), h, np.ptp(list(map(np.median, samples))), h / (n - 1)
    )


def differences(samples: Samples, hypothesis: Hypothesis) -> Any:
    """Of pairs, or of one sample and a number."""
    return (np.subtract(*samples, dtype=np.float64) if len(samples) == 2 else samples[0]) - float(hypothesis.delta)


def wilcoxon(signed: Any, hypothesis: Hypothesis) -> Outcome:
    if not len(moved := signed[signed != 0]):
        return Outcome()
    (ranks, ties), n = ranked(np.abs(moved)), float(len(moved))
    plus, total = ranks[moved > 0].sum(), n * (n + 1) / 2
    p, log_p = distributions.normal(
        (plus - total / 2) / np.sqrt((total * (2 * n + 1) - ties / 4) / 12), hypothesis.side
    )
    if len(signed) <= (13 if ties or n < len(signed) else 50):  # SciPy's bounds for an exact test
        chances = np.ones(1)
        for rank in (2 * ranks).astype(np.int64):
            chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
        tails = {"greater": chances[int(2 * plus) :].sum(), "less": chances[: int(2 * plus) + 1].sum()}
        log_p = np.log(p := min(1, tails.get(hypothesis.side, 2 * min(tails.values()))))
    return Outcome(p, log_p, plus, np.median(signed) + float(hypothesis.delta), 2 * plus / total - 1)


def kendall(samples: Samples, hypothesis: Hypothesis) -> Outcome:
    from scipy.stats import kendalltau

    if any(sample.min() == sample.max() for sample in samples):
        return Outcome()
    tau, p = kendalltau(*samples, alternative=hypothesis.side)
    n = float(len(samples[0]))
    far = distributions.normal(3 * tau * np.sqrt(n * (n - 1) / (4 * n + 10)), hypothesis.side)[1]
    return Outcome(p, np.log(p) if p else min(far, -745), tau, tau, tau)


def kolmogorov_smirnov(samples: Samples, hypothesis: Hypothesis) -> Outcome:
    """The greater sample has the lesser distribution function."""
    from scipy.stats import ks_2samp

    x, y = samples
    if min(x.min(), y.min()) == max(x.max(), y.max()):
        return Outcome()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # that it turns to the asymptotic method
        distance, p = ks_2samp(x, y, alternative="less" if hypothesis.side == "greater" else hypothesis.side)
    far = -2 * distance**2 * len(x) * len(y) / (len(x) + len(y))
    shift = np.median(x) - np.median(y) + float(hypothesis.delta)
    return Outcome(p, np.log(p) if p else min(far, -745), distance, shift, distance)
