"""Adjusted p-values, by the corrections of Holm, of Benjamini and Hochberg, and of Bonferroni."""

from __future__ import annotations

from typing import Any

import numpy as np


def adjust(p: Any, correction: str) -> Any:
    m, order = len(p), np.argsort(p, kind="stable")
    adjusted = np.empty(m)
    match correction:
        case "holm":
            adjusted[order] = np.maximum.accumulate(p[order] * np.arange(m, 0, -1))
        case "bh":
            adjusted[order] = np.minimum.accumulate((p[order] * m / np.arange(1, m + 1))[::-1])[::-1]
        case _:
            adjusted = p * (m if correction == "bonferroni" else 1)
    return np.minimum(adjusted, 1)
