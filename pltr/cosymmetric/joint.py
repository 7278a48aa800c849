"""The truth of rules that belong together: their safe conjunction (PLTR, section 6)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pltr.errors import MeaningError
from pltr.search.results.rules import Rules


class Joint(NamedTuple):
    lower: float
    upper: float


def joint(rules: Rules) -> Joint:
    return Joint(max(0.0, 1 - math.fsum(_doubts(rules))), float(np.min(rules.columns.get("upper", 1), initial=1)))


def largest_subset(rules: Rules, level: float) -> Rules:
    """Each rule costs the conjunction one minus its lower bound, so the truest are taken first."""
    if not 0 <= level <= 1:
        raise MeaningError(f"a level is from 0 to 1, and {level} is not")
    doubts = _doubts(rules)
    order = np.argsort(doubts, kind="stable")
    return rules[order[np.minimum(np.cumsum(doubts[order]), 1) <= 1 - level]]


def _doubts(rules: Rules) -> np.ndarray:
    return rules.columns.get("p_value", np.zeros(len(rules)))
