"""Polynomials with integer coefficients in the solver's variables, and their quotients.

Expanding them makes equal measures equal texts, and shows which comparisons are linear.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

Monomial = tuple[str, ...]


class Polynomial:
    __slots__ = ("terms",)

    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.terms = {monomial: sums[monomial] for monomial in sorted(sums) if sums[monomial]}

    @staticmethod
    def of(value: str | int) -> Polynomial:
        """A variable or a number."""
        return Polynomial([((value,), 1) if isinstance(value, str) else ((), value)])

    @staticmethod
    def sum(polynomials: Iterable[Polynomial]) -> Polynomial:
        return Polynomial(term for polynomial in polynomials for term in polynomial.terms.items())

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.sum((self, other))

    def __neg__(self) -> Polynomial:
        return Polynomial((monomial, -coefficient) for monomial, coefficient in self.terms.items())

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        if other is ONE or self is ONE:
            return self if other is ONE else other
        return Polynomial((tuple(sorted(m + n)), x * y) for m, x in self.terms.items() for n, y in other.terms.items())

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(tuple(self.terms.items()))


ZERO, ONE = Polynomial(), Polynomial.of(1)


class Ratio(NamedTuple):
    top: Polynomial
    bottom: Polynomial = ONE

    @staticmethod
    def of(value: str | Fraction | int) -> Ratio:
        """A variable or a number."""
        if isinstance(value, str):
            return Ratio(Polynomial.of(value))
        return Ratio(Polynomial.of(value.numerator), Polynomial.of(value.denominator) if value.denominator > 1 else ONE)

    @property
    def constant(self) -> Fraction | None:
        """The value, if it has no variable."""
        return None if self.top.degree or self.bottom.degree else Fraction(self.top.constant, self.bottom.constant)

    def plus(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def minus(self, other: Ratio) -> Ratio:
        return self.plus(Ratio(-other.top, other.bottom))

    def times(self, other: Ratio) -> Ratio:
        if self.bottom == other.top:
            return Ratio(self.top, other.bottom)
        return Ratio(self.top * other.top, self.bottom * other.bottom)
