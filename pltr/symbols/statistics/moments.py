"""Tests that need only counts, means and sums of squares. Each takes one summary or arrays of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pltr.symbols.statistics import distributions
from pltr.symbols.statistics.predicates import Hypothesis, Outcome, Samples


class Moments(NamedTuple):
    """The mean is `origin + offset`. The origin is one of the values, so no digits are lost far from zero."""

    n: Any
    origin: Any
    offset: Any
    squares: Any
    """The sum of squared deviations from the mean: exactly zero for a constant."""

    @property
    def mean(self) -> Any:
        return self.origin + self.offset

    @property
    def variance(self) -> Any:
        return self.squares / (self.n - 1)

    def minus(self, other: Moments) -> Any:
        return (self.origin - other.origin) + (self.offset - other.offset)

    def joined(self, other: Moments) -> Moments:
        """Of both samples together (Chan, Golub and LeVeque)."""
        n, apart = self.n + other.n, other.minus(self)
        squares = self.squares + other.squares + apart**2 * self.n * other.n / n
        both = n, self.origin, self.offset + apart * other.n / n, squares
        return Moments(*np.where(self.n == 0, other, np.where(other.n == 0, self, both)))


class Comoments(NamedTuple):
    """Sums of products of deviations from the means."""

    n: Any
    xx: Any
    yy: Any
    xy: Any


def of_sample(sample: Any) -> Moments:
    deviations, offset = _deviations(sample)
    return Moments(np.int64(len(sample)), np.float64(sample[0]), offset, _dot(deviations, deviations))


def of_each(samples: Samples, _: Hypothesis) -> list[Moments]:
    return [of_sample(sample) for sample in samples]


def of_differences(samples: Samples, _: Hypothesis) -> list[Moments]:
    return [of_sample(np.subtract(*samples, dtype=np.float64))]


def of_pairs(samples: Samples, _: Hypothesis) -> Comoments:
    x, y = (_deviations(sample)[0] for sample in samples)
    return Comoments(np.int64(len(x)), _dot(x, x), _dot(y, y), _dot(x, y))


def _deviations(sample: Any) -> tuple[Any, Any]:
    deviations = np.subtract(sample, sample[0], dtype=np.float64)
    deviations -= (offset := deviations.mean())
    return deviations, offset


def _dot(x: Any, y: Any) -> Any:
    return np.einsum("i,i", x, y)


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, np.nan)


def _pooled(x: Moments, y: Moments) -> Any:
    return _ratio(x.squares + y.squares, x.n + y.n - 2)


def _difference(x: Moments, y: Moments, hypothesis: Hypothesis, squared_error: Any, df: Any = None) -> Outcome:
    difference = x.minus(y)
    statistic = _ratio(difference - float(hypothesis.delta), np.sqrt(squared_error))
    return Outcome(*_tail(statistic, df, hypothesis), statistic, difference, _ratio(difference, np.sqrt(_pooled(x, y))))


def _tail(statistic: Any, df: Any, hypothesis: Hypothesis) -> distributions.Tail:
    if df is None:
        return distributions.normal(statistic, hypothesis.side)
    return distributions.student(statistic, df, hypothesis.side)


def z(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    x, y = samples
    return _difference(x, y, hypothesis, x.variance / x.n + y.variance / y.n)


def t(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    x, y = samples
    return _difference(x, y, hypothesis, _pooled(x, y) * (1 / x.n + 1 / y.n), x.n + y.n - 2)


def welch(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    x, y = samples
    u, v = x.variance / x.n, y.variance / y.n
    return _difference(x, y, hypothesis, u + v, 1 / ((u / (u + v)) ** 2 / (x.n - 1) + (v / (u + v)) ** 2 / (y.n - 1)))


def proportion(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    """The shares are pooled, as in the chi-square test, unless there is a `delta`."""
    x, y = samples
    p, q = (np.rint(sample.mean * sample.n) / sample.n for sample in samples)
    both = (p * x.n + q * y.n) / (x.n + y.n)
    pooled = both * (1 - both) * (1 / x.n + 1 / y.n)
    outcome = _difference(x, y, hypothesis, p * (1 - p) / x.n + q * (1 - q) / y.n if hypothesis.delta else pooled)
    return outcome._replace(effect=2 * (np.arcsin(np.sqrt(p)) - np.arcsin(np.sqrt(q))))


def variance(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    x, y = samples
    ratio = x.variance / y.variance
    return Outcome(*distributions.snedecor(ratio, x.n - 1, y.n - 1, hypothesis.side), ratio, ratio, np.sqrt(ratio))


def one_z(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    return _one_sample(samples[0], hypothesis, None)


def one_t(samples: Sequence[Moments], hypothesis: Hypothesis) -> Outcome:
    return _one_sample(samples[0], hypothesis, samples[0].n - 1)


def _one_sample(x: Moments, hypothesis: Hypothesis, df: Any) -> Outcome:
    effect = _ratio(x.origin - float(hypothesis.delta) + x.offset, np.sqrt(x.variance))
    statistic = effect * np.sqrt(x.n)
    return Outcome(*_tail(statistic, df, hypothesis), statistic, x.mean, effect)


def anova(samples: Sequence[Moments], _: Hypothesis) -> Outcome:
    sizes, means = np.array([x.n for x in samples]), np.array([x.minus(samples[0]) for x in samples])
    between = sizes @ (means - sizes @ means / sizes.sum()) ** 2
    within, top, bottom = sum(x.squares for x in samples), len(samples) - 1, sizes.sum() - len(samples)
    f = between / top / (within / bottom) if bottom else np.nan
    return Outcome(*distributions.snedecor(f, top, bottom), f, np.ptp(means), between / (between + within))


def pearson(sums: Comoments, hypothesis: Hypothesis) -> Outcome:
    r = np.clip(_ratio(sums.xy, np.sqrt(sums.xx) * np.sqrt(sums.yy)), -1, 1)
    statistic = r * np.sqrt((sums.n - 2) / ((1 - r) * (1 + r)))
    return Outcome(*distributions.student(statistic, sums.n - 2, hypothesis.side), statistic, r, r * r)
