"""Tests on a contingency table or a covariance matrix."""

from __future__ import annotations

import numpy as np

from pltr.symbols.statistics import distributions
from pltr.symbols.statistics.predicates import Hypothesis, Outcome, Samples


def contingency(samples: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The margins of the categories that occur; and the number and the count of each cell that holds rows."""
    (rows, row_sizes), (columns, column_sizes) = map(_numbered, samples)
    cells, observed = np.unique(rows * len(column_sizes) + columns, return_counts=True)
    return row_sizes, column_sizes, cells, observed


def chi2(samples: Samples, _: Hypothesis) -> Outcome:
    """Pearson's test of independence."""
    row_sizes, column_sizes, cells, observed = contingency(samples)
    if (smaller := min(len(row_sizes), len(column_sizes))) < 2:
        return Outcome()
    row, column = np.divmod(cells, len(column_sizes))
    margins, n = row_sizes[row] * column_sizes[column], len(samples[0])
    statistic = ((observed - margins / n) ** 2 / (margins / n)).sum() + (n * n - margins.sum()) / n
    df = (len(row_sizes) - 1) * (len(column_sizes) - 1)
    return Outcome(
        *distributions.chi_square(statistic, df), statistic, statistic / n, np.sqrt(statistic / n / (smaller - 1))
    )


def _numbered(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values numbered from 0, and the count of each."""
    if sample.itemsize > 4:
        return np.unique(sample, return_inverse=True, return_counts=True)[1:]
    sizes = np.bincount(sample)
    return (np.cumsum(sizes > 0) - 1)[sample], sizes[sizes > 0]


def hotelling(samples: Samples, _: Hypothesis) -> Outcome:
    """The two-sample T² test, with a pooled covariance."""
    x, y = (np.array(sample.reshape(len(sample), -1).T, np.float64, order="C") for sample in samples)
    (k, m), n, difference = x.shape, y.shape[1], x[:, 0] - y[:, 0]
    for sample, sign in (x, 1), (y, -1):
        sample -= sample[:, :1].copy()
        sample -= (mean := sample.mean(axis=1, keepdims=True))
        difference += sign * mean[:, 0]
    scatter = np.einsum("ik,jk", x, x) + np.einsum("ik,jk", y, y)
    scale = np.sqrt(np.diag(scatter))
    if (
        m + n - k - 1 < 1
        or not scale.all()
        or np.linalg.eigvalsh(correlation := scatter / np.outer(scale, scale))[0] < 1e-12
    ):
        return Outcome()
    distance = (m + n - 2) * (difference / scale) @ np.linalg.solve(correlation, difference / scale)
    t2 = distance * m * n / (m + n)
    f = t2 * (m + n - k - 1) / (k * (m + n - 2))
    return Outcome(*distributions.snedecor(f, k, m + n - k - 1), t2, np.linalg.norm(difference), np.sqrt(distance))
