"""Whether a quantifier stays true when its four-fold table changes in some way. Its classes are defined by this.

A few thousand small tables are tried first, for a counter-example. If there is none, the slopes of the quantifier's
measures may show that the change cannot hurt it. Otherwise the solver is asked.
"""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr.proof.budget import Budget
from pltr.proof.models.margins import has_irrational_ties, margin
from pltr.proof.solver.lowering import Lowering
from pltr.proof.solver.smt import Solver, Theory
from pltr.symbols import arithmetic
from pltr.symbols.completions import inequalities, monotonicity
from pltr.symbols.completions.ninefold import PLACES, values
from pltr.symbols.expressions import (
    CELLS,
    ONE,
    And,
    Apply,
    Comparison,
    Expression,
    Not,
    Parameter,
    Proposition,
    QuantifierVariable,
    Truth,
    minus,
)
from pltr.symbols.polynomials import Ratio
from pltr.trees import find, rewrite

Table = tuple[int, int, int, int]

_EFFORT = 400_000


class Change(NamedTuple):
    cells: tuple[Expression, ...]
    """The new value of each cell."""
    where: Proposition = Truth(True)
    """The condition on the old table under which the change is made."""
    move: tuple[int, int] | None = None
    """If one row moves, the place that it leaves and the place that it goes to."""
    apart: bool = False
    """Whether the move is one of the F-property."""

    @staticmethod
    def moving(source: int, target: int, *, apart: bool = False) -> Change:
        """One row goes from one of `PLACES` to another; if `apart`, only to a cell with at most one row fewer."""
        cells = tuple(
            minus(x, ONE) if k == source else Apply("+", (x, ONE)) if k == target else x for k, x in enumerate(CELLS)
        )
        where = [Comparison(">=", CELLS[source], ONE)] if source < len(CELLS) else []
        where += [Comparison(">=", CELLS[target], minus(CELLS[source], ONE))] if apart else []
        return Change(cells, And(tuple(where)), (source, target), apart)

    @staticmethod
    def reordering(order: str) -> Change:
        return Change(tuple(CELLS[PLACES.index(name)] for name in order))

    def of(self, proposition: Proposition) -> Proposition:
        """That the changed table meets a proposition."""
        return rewrite(proposition, lambda node: self.cells[CELLS.index(node)] if node in CELLS else None)


UNCHANGED = Change(CELLS)


class Finding(NamedTuple):
    """`holds` is None if unknown. If it is False, the first table meets the quantifier and the second does not."""

    holds: bool | None
    tables: tuple[Table, Table] | None = None


_FINDINGS: dict[tuple[Proposition, Change, Proposition], Finding] = {}
_MOST_CANDIDATES = 20  # of the tables that floats pick out, for the exact test
_MOST_FINDINGS = 10_000


def survives(before: Proposition, change: Change, budget: Budget, after: Proposition | None = None) -> Finding:
    """Whether a table that meets one proposition always meets another, or the same, once it is changed."""
    key = before, change, after or before
    if key not in _FINDINGS:
        if len(_FINDINGS) >= _MOST_FINDINGS:
            _FINDINGS.clear()
        _FINDINGS[key] = _investigate(*key, budget)
    return _FINDINGS[key]


def _investigate(before: Proposition, change: Change, after: Proposition, budget: Budget) -> Finding:
    if is_symbolic(before) or is_symbolic(after):
        return Finding(_survives_for_all_values(before, change, after, budget) or None)
    broken = And((before, change.where, Not(change.of(after))))
    if (table := _small_table(broken)) is None:
        if change.move and before == after and _by_slopes(before, change, budget):
            return Finding(True)
        answer, table = _satisfiable(broken, budget)
        if table is None:
            return Finding(True if answer is False else None)
    a, b, c, d = (int(arithmetic.approximate(cell, values([table]))) for cell in change.cells)
    return Finding(False, (table, (a, b, c, d)))


def is_symbolic(proposition: Proposition) -> bool:
    return bool(find(proposition, Parameter) or find(proposition, QuantifierVariable))


def _survives_for_all_values(before: Proposition, change: Change, after: Proposition, budget: Budget) -> bool:
    """Whether the solver proves it, whatever the parameters and the quantifier variables are."""
    lowering = Lowering()
    old: dict[Expression, Ratio] = {cell: Ratio.of(lowering.natural()) for cell in CELLS}
    new: dict[Expression, Ratio] = {
        cell: lowering.ratio(value, old.__getitem__) for cell, value in zip(CELLS, change.cells, strict=True)
    }
    lowering.script.require(lowering.proposition(And((before, change.where)), old.__getitem__))
    lowering.script.require(lowering.proposition(Not(after), new.__getitem__))
    theories = [Theory.LINEAR] if lowering.linear else [Theory.LINEAR, Theory.REAL]
    return any(Solver(lowering.script, budget, theory).solve(effort=_EFFORT // 4) is False for theory in theories)


@cache
def _small_tables() -> NDArray[np.int64]:
    """Every tiny table and many larger ones, smallest first."""
    random = np.random.default_rng(0)
    larger = (random.random((1500, 4)) ** 3 * 10 ** random.uniform(1, 3.5, (1500, 1))).astype(np.int64)
    tables = np.concatenate([np.array(list(product(range(5), repeat=4))), larger])
    return tables[np.argsort(tables.sum(axis=1), kind="stable")].T


def _small_table(proposition: Proposition) -> Table | None:
    tables = _small_tables()
    if has_irrational_ties(proposition):
        likely = margin(proposition, dict(zip(CELLS, tables.astype(np.float64), strict=True))) > 0
        tables = tables[:, np.flatnonzero(likely)[:_MOST_CANDIDATES]]
    met = arithmetic.holds(proposition, values([list(tables)]))
    return tuple(tables[:, met.argmax()].tolist()) if met.any() else None


def _satisfiable(proposition: Proposition, budget: Budget) -> tuple[bool | None, Table | None]:
    """Whether a table meets a proposition, and one that surely does."""
    lowering = Lowering()
    names = [lowering.natural() for _ in CELLS]
    lowering.script.require(lowering.proposition(proposition, lambda cell: Ratio.of(names[CELLS.index(cell)])))
    for theory in [Theory.LINEAR, *lowering.nonlinear_theories]:
        solver = Solver(lowering.script, budget, theory)
        if (answer := solver.solve(effort=_EFFORT)) is False:
            return False, None
        if answer:
            a, b, c, d = map(round, solver.values(names))
            if arithmetic.holds(proposition, values([(a, b, c, d)])):
                return True, (a, b, c, d)
    return None, None


def _by_slopes(proposition: Proposition, change: Change, budget: Budget) -> bool:
    """A proof by calculus: the move lowers no comparison, or none while those before it are true."""
    assert change.move
    if change.apart:  # a move to a cell with one row fewer swaps the two cells, and slopes say nothing of that
        source, target = (CELLS[place] for place in change.move)
        swap = Change.reordering("acbd")._replace(where=Comparison("=", target, minus(source, ONE)))
        if not (
            survives(proposition, swap._replace(where=Truth(True)), budget).holds
            or survives(proposition, swap, budget).holds
        ):
            return False
    normal, nonnegative = inequalities.normal_form(proposition), list[Expression]()
    parts = normal.operands if isinstance(normal, And) else (normal,)
    move = 0, *change.move
    for part in sorted(parts, key=lambda part: move not in monotonicity.truth_preserving_moves(part)):
        if move not in monotonicity.truth_preserving_moves(part):
            if not isinstance(part, Comparison) or not _is_continuous(part):
                return False
            from pltr.proof.slopes import never_falls

            if not never_falls(inequalities.margin(part), change.move, nonnegative, change.apart):
                return False
        nonnegative += [inequalities.margin(part)] if isinstance(part, Comparison) else []
    undefined = inequalities.partly_undefined(normal)
    return (
        undefined == Truth(False) or _satisfiable(And((normal, change.where, change.of(undefined))), budget)[0] is False
    )


def _is_continuous(comparison: Comparison) -> bool:
    """Whether it is defined all the way between any two tables on which it is."""
    conditions = find(inequalities.normal_form(And(arithmetic.domain(comparison.left, comparison.right))), Comparison)
    return all((top := inequalities.numerator(condition)) is not None and top.signs == {1} for condition in conditions)
