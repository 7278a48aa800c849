"""Tail probabilities with their logarithms, for arrays. Below 1e-300 the logarithm is the tail's leading terms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pltr.symbols.statistics.predicates import Side

Tail = tuple[Any, Any]
"""A probability and its natural logarithm."""

_UNDERFLOW = 1e-300


def normal(z: Any, side: Side) -> Tail:
    from scipy.special import log_ndtr, ndtr

    x, times = _outwards(z, side)
    return _with_log(np.minimum(times * ndtr(-x), 1), lambda: np.log(times) + log_ndtr(-x))


def student(t: Any, df: Any, side: Side) -> Tail:
    from scipy.special import stdtr

    x, times = _outwards(t, side)
    return _with_log(times * stdtr(df, -x), lambda: np.log(times / 2) + _log_beta_tail(df / 2, 0.5, df / (df + x * x)))


def snedecor(f: Any, top: Any, bottom: Any, side: Side = "greater") -> Tail:
    from scipy.special import fdtrc

    if side == "two-sided":
        (p, log_p), (q, log_q) = snedecor(f, top, bottom), snedecor(1 / f, bottom, top)
        return np.minimum(2 * np.minimum(p, q), 1), np.minimum(np.log(2) + np.minimum(log_p, log_q), 0)
    return _with_log(fdtrc(top, bottom, f), lambda: _log_beta_tail(bottom / 2, top / 2, bottom / (bottom + top * f)))


def chi_square(x: Any, df: Any) -> Tail:
    from scipy.special import chdtrc, gammaln

    a, y = df / 2, x / 2
    return _with_log(chdtrc(df, x), lambda: a * np.log(y) - y - gammaln(a) - np.log(y - a + 1))


def _outwards(statistic: Any, side: Side) -> tuple[Any, int]:
    """How far the statistic is towards the alternative, and how many tails count."""
    return (np.abs(statistic), 2) if side == "two-sided" else (statistic if side == "greater" else -statistic, 1)


def _with_log(p: Any, far: Callable[[], Any]) -> Tail:
    return p, np.where(tiny, far(), np.log(p)) if np.any(tiny := p < _UNDERFLOW) else np.log(p)


def _log_beta_tail(a: Any, b: Any, x: Any) -> Any:
    from scipy.special import betaln

    return a * np.log(x) + b * np.log1p(-x) - np.log(a) - betaln(a, b) - np.log1p(-x * (a + b) / (a + 1))
