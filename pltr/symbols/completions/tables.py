"""Whether complete four-fold tables meet a proposition.

This is the innermost step of judging millions of rules. A comparison of rational measures is cleared of its
denominators, which leaves a polynomial in the cells. If that is short and cannot overflow, it is worked out in machine
integers, exactly and fast. Any other comparison goes to `arithmetic`.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np

from pltr.symbols import arithmetic
from pltr.symbols.arithmetic import Mask
from pltr.symbols.completions import inequalities
from pltr.symbols.completions.ninefold import values
from pltr.symbols.expressions import OPERATORS, And, Comparison, Or, Proposition, Truth
from pltr.symbols.polynomials import Polynomial
from pltr.symbols.scalars import Counts

_MOST_TERMS = 12


def meet(proposition: Proposition, tables: Sequence[Sequence[Counts]]) -> Mask:
    """For each rule, whether its tables meet a proposition. A table is its four cells."""
    cells = values(tables)
    counts: dict[str, Counts] = {cell.key: count if np.ndim(count) else int(count) for cell, count in cells.items()}
    largest = max([1, *(int(count.max(initial=1)) if np.ndim(count) else count for count in counts.values())])

    def met(part: Proposition) -> Mask:
        match part:
            case Truth(value):
                return np.asarray(value)
            case And(operands) | Or(operands):
                return reduce(operator.and_ if isinstance(part, And) else operator.or_, map(met, operands))
        assert isinstance(part, Comparison)
        polynomial = inequalities.numerator(part)
        if not polynomial or len(polynomial.terms) > _MOST_TERMS:
            return arithmetic.holds(part, cells)
        size = sum(abs(coefficient) * largest ** len(monomial) for monomial, coefficient in polynomial.terms.items())
        if size >= 2**63:
            return arithmetic.holds(part, cells)
        positive, negative = _sides(polynomial, counts, np.int32 if size < 2**31 else np.int64)
        found, is_defined = OPERATORS[part.operator](positive, negative), _is_defined(part)
        return found if is_defined == Truth(True) else found & met(is_defined)

    shape = np.broadcast_shapes(*map(np.shape, counts.values()))
    return np.broadcast_to(met(inequalities.normal_form(proposition)), shape)


def _sides(polynomial: Polynomial, counts: Mapping[str, Counts], dtype: type[np.integer]) -> list[Counts]:
    """The sum of the terms with positive coefficients, and that of the others without their sign."""
    sides: tuple[list[Counts], list[Counts]] = [], []
    for monomial, coefficient in polynomial.terms.items():
        factors = [x.astype(dtype, copy=False) if np.ndim(x) else x for x in map(counts.__getitem__, monomial)]
        if abs(coefficient) != 1 or not factors:
            factors.append(abs(coefficient))
        sides[coefficient < 0].append(reduce(operator.mul, factors))
    return [reduce(operator.add, terms or [0]) for terms in sides]


@lru_cache(4096)
def _is_defined(comparison: Comparison) -> Proposition:
    return inequalities.normal_form(And(arithmetic.domain(comparison.left, comparison.right)))
