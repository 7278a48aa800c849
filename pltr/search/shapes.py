"""What the planner reads off a formula."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from pltr.semantics import core
from pltr.semantics.comparisons import Counted, over_cells
from pltr.symbols.expressions import And, Cell, Comparison, Constant, Proposition
from pltr.trees import find, walk


class Demand(NamedTuple):
    """A proposition about some tallies that is true of every rule, because it is a conjunct of the formula."""

    proposition: Proposition
    counted: tuple[Counted, ...]


def conjuncts(formula: core.Formula) -> list[core.Formula]:
    """A safe conjunction is never truer than any of its operands."""
    if isinstance(formula, core.Conjunction):
        return [conjunct for operand in formula.operands for conjunct in conjuncts(operand)]
    return [formula]


def demand(atom: core.Formula) -> Demand | None:
    """What a 4ft rule, or a comparison of counts and measures, asks of its tallies."""
    if isinstance(atom, core.Rule):
        return Demand(atom.quantifier.proposition, (atom.table,))
    if isinstance(atom, core.Plain) and not find(atom.comparison, core.Aggregate):
        return Demand(*over_cells(atom.comparison))
    return None


def demands(formula: core.Formula) -> Iterator[Demand]:
    yield from filter(None, map(demand, conjuncts(formula)))


def least_samples(formula: core.Formula) -> Iterator[Demand]:
    """A test is in the family only if it has rows."""
    for test in (conjunct for conjunct in conjuncts(formula) if isinstance(conjunct, core.Test)):
        enough = Comparison(">=", Cell("a"), Constant(Fraction(test.predicate.least)))
        yield from (Demand(enough, (core.Count(core.unprojected(sample)),)) for sample in test.samples)


def sides(counted: Counted) -> tuple[Any, ...]:
    """The term and the conditions that the cell `a` is the intersection of."""
    return (counted.term,) if isinstance(counted, core.Count) else (counted.term, counted.antecedent, counted.succedent)


def mentions(node: Any, hole: str) -> bool:
    return any(isinstance(part, core.Hole) and part.name == hole for part in walk(node))


def narrows(hole: str, counted: Counted) -> bool:
    """Whether a hole is in a tally, and only as a conjunct, so that a longer cedent can only take rows out of `a`."""
    return mentions(counted, hole) and all(_conjoined(hole, side) for side in sides(counted))


def _conjoined(hole: str, node: Any) -> bool:
    match node:
        case And(operands) | core.Intersection(operands):
            return all(_conjoined(hole, operand) for operand in operands)
        case core.Selection(term, condition):
            return _conjoined(hole, term) and _conjoined(hole, condition)
        case core.Projection(term, _):
            return _conjoined(hole, term)
        case core.Difference(left, right):
            return _conjoined(hole, left) and not mentions(right, hole)
    return isinstance(node, core.Hole) or not mentions(node, hole)
