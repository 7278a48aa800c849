"""Truth values and the safe connectives."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class Interval:
    """A probability interval (PLTR, Definition 9), with exact bounds."""

    lower: Fraction
    upper: Fraction

    def __invert__(self) -> Interval:
        """Probabilistic negation (Definition 12)."""
        return Interval(1 - self.upper, 1 - self.lower)

    def __and__(self, other: Interval) -> Interval:
        """Safe conjunction (Definition 15)."""
        return Interval(max(Fraction(0), self.lower + other.lower - 1), min(self.upper, other.upper))

    def __or__(self, other: Interval) -> Interval:
        """Safe disjunction (Definition 15)."""
        return Interval(max(self.lower, other.lower), min(Fraction(1), self.upper + other.upper))

    @staticmethod
    def of(answer: bool | None) -> Interval:
        """The value of a three-valued answer."""
        return UNKNOWN if answer is None else TRUE if answer else FALSE


TRUE = Interval(Fraction(1), Fraction(1))
FALSE = Interval(Fraction(0), Fraction(0))
UNKNOWN = Interval(Fraction(0), Fraction(1))
