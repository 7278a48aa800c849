"""What a statistical predicate is (PLTR, Definition 10): samples and a hypothesis in, an outcome out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Any, Literal

from numpy.typing import NDArray

from pltr.data.domains import Kind

Side = Literal["greater", "less", "two-sided"]


class Design(Enum):
    """How a predicate is written, and how its samples are drawn."""

    TWO_SAMPLES = "X >[test] Y"
    PAIRED = "T[x] >[test] T[y]"
    ONE_SAMPLE = "X >[test] number"
    CORRELATED = "correlated[test](T[x], T[y])"
    DEPENDENT = "dependent[test](T[x], T[y])"
    MANY_SAMPLES = "differs[test](X, Y, ...)"
    CALL = "predicate(T, ...)"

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


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a test found. Where it is undefined, `p_value` is None and `reason` says why."""

    p_value: float | None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Predicate:
    """A test in one design.

    `kinds` are the kinds of attribute that it takes. It is `multivariate` if a sample may have several attributes,
    `directional` if it can be one-sided, and `shifts` if it takes a `delta`. `arity` is set for `Design.CALL`.
    """

    name: str
    design: Design
    run: Callable[[Sequence[NDArray[Any]], Hypothesis], Outcome]
    kinds: frozenset[Kind]
    multivariate: bool = False
    directional: bool = True
    shifts: bool = True
    arity: int | None = None
