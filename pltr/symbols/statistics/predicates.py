"""What a statistical predicate is (PLTR, Definition 10): samples and a hypothesis in, an outcome out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr.data.domains import Kind

Side = Literal["greater", "less", "two-sided"]
Samples = Sequence[NDArray[Any]]


class Design(Enum):
    """How a predicate is written, and how its samples are drawn."""

    TWO_SAMPLES = "X >[test] Y"
    PAIRED = "T[x] >[test] T[y]"
    ONE_SAMPLE = "X >[test] number"
    CORRELATED = "correlated[test](T[x], T[y])"
    DEPENDENT = "dependent[test](T[x], T[y])"
    MANY_SAMPLES = "differs[test](X, Y, ...)"
    CALL = "test(T, ...)"

    @property
    def by_object(self) -> bool:
        return self in (Design.PAIRED, Design.CORRELATED, Design.DEPENDENT)


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """The alternative: the first sample minus the second is on this `side` of `delta`.

    `Y <[test] X` is held as `X >[test] Y`, so two samples are never on the side "less". With one sample, `delta` is
    the number that it is compared with, moved by any `delta` written.
    """

    side: Side = "two-sided"
    delta: Fraction = Fraction(0)


class Outcome(NamedTuple):
    """What a test found: numbers, or arrays for many tests at once. The p-value is NaN where the test is undefined.

    `log_p` is the natural logarithm, which still tells p-values apart where they underflow.
    """

    p_value: Any = np.nan
    log_p: Any = np.nan
    statistic: Any = np.nan
    estimate: Any = np.nan
    effect: Any = np.nan


@dataclass(frozen=True, eq=False)
class Predicate:
    """A test in one design: a function of a summary of its samples. A search makes the same summaries in bulk.

    `kinds` are the kinds of attribute that it takes, and `least` is the fewest rows of a sample. It is `multivariate`
    if a sample may have several attributes, `directional` if it can be one-sided, and `shifts` if it takes a `delta`.
    `estimate` and `effect` name those figures of its outcome.
    """

    name: str
    design: Design
    score: Callable[[Any, Hypothesis], Outcome]
    summarise: Callable[[Samples, Hypothesis], Any]
    kinds: frozenset[Kind]
    estimate: str = ""
    effect: str = ""
    least: int = 2
    multivariate: bool = False
    directional: bool = True
    shifts: bool = True

    def run(self, samples: Samples, hypothesis: Hypothesis) -> Outcome:
        if min(map(len, samples)) < self.least:
            return Outcome()
        with np.errstate(all="ignore"):
            return Outcome(*map(float, self.score(self.summarise(samples, hypothesis), hypothesis)))


def whole(samples: Samples, hypothesis: Hypothesis) -> Samples:
    """The summary that is the samples themselves, with `delta` taken from the first."""
    return [samples[0] - float(hypothesis.delta), *samples[1:]] if hypothesis.delta else samples
