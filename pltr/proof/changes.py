"""Whether a quantifier stays true when its table changes in some way: what its classes are made of."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pltr.proof.budget import Budget
from pltr.proof.solver import smt
from pltr.proof.solver.lowering import Lowering
from pltr.proof.solver.smt import Solver, Theory
from pltr.symbols import arithmetic, polynomials
from pltr.symbols.completions import trends
from pltr.symbols.completions.tallies import PLACES, values
from pltr.symbols.expressions import (
    CELLS,
    ONE,
    ZERO,
    And,
    Apply,
    Comparison,
    Expression,
    Not,
    Proposition,
    Truth,
    minus,
)
from pltr.symbols.polynomials import NoPolynomial, Ratio
from pltr.trees import find, rewrite

Table = tuple[int, int, int, int]

_EFFORT = 400_000


class Change(NamedTuple):
    """The new value of each cell, where the old table meets a condition. `move` is set if one row moves."""

    cells: tuple[Expression, ...]
    where: Proposition = Truth(True)
    move: tuple[int, int] | None = None

    @staticmethod
    def moving(source: int, target: int) -> Change:
        """One row goes from one of `PLACES` to another."""
        cells = tuple(minus(x, ONE) if k == source else Apply("+", (x, ONE)) if k == target else x for k, x in enumerate(CELLS))
        return Change(cells, Comparison(">=", CELLS[source], ONE) if source < len(CELLS) else Truth(True), (source, target))

    @staticmethod
    def reordering(order: str) -> Change:
        return Change(tuple(CELLS[PLACES.index(name)] for name in order))

    def of(self, proposition: Proposition) -> Proposition:
        """That the changed table meets a proposition."""
        return rewrite(proposition, lambda node: self.cells[CELLS.index(node)] if node in CELLS else None)


UNCHANGED = Change(CELLS)


class Finding(NamedTuple):
    """`holds` is None if it is unknown. If it is False, the first table meets the quantifier and the second does not."""

    holds: bool | None
    tables: tuple[Table, Table] | None = None


_FINDINGS: dict[tuple[Proposition, Change, Proposition], Finding] = {}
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
    if change.move and before == after and _by_slopes(before, change, budget):
        return Finding(True)
    broken = And((before, change.where, Not(change.of(after))))
    answer, table = _satisfiable(broken, budget, search=True)
    if table is None:
        return Finding(True if answer is False else None)
    changed = (int(arithmetic.approximate(cell, values([table]))) for cell in change.cells)
    return Finding(False, (table, tuple(changed)))  # type: ignore[arg-type]


@cache
def _small_tables() -> Any:
    """Every tiny table and many larger ones, smallest first."""
    random = np.random.default_rng(0)
    larger = (random.random((1500, 4)) ** 3 * 10 ** random.uniform(1, 3.5, (1500, 1))).astype(np.int64)
    tables = np.concatenate([np.array(list(product(range(5), repeat=4))), larger])
    return tables[np.argsort(tables.sum(axis=1), kind="stable")].T


def _satisfiable(proposition: Proposition, budget: Budget, search: bool = False, real: bool = False) -> tuple[bool | None, Table | None]:
    """Whether a table meets a proposition, and one that surely does. Its cells may be fractions if `real`."""
    if search and (met := arithmetic.holds(proposition, values([_small_tables()]))).any():
        return True, tuple(_small_tables()[:, met.argmax()].tolist())
    lowering = Lowering()
    names = [lowering.script.declare("Real") if real else lowering.natural() for _ in CELLS]
    lowering.naturals.update(names)
    lowering.script.require(smt.both(*(f"(>= {name} 0)" for name in names)))
    lowering.script.require(lowering.proposition(proposition, lambda cell: Ratio.of(names[CELLS.index(cell)])))
    for theory in [Theory.LINEAR] if lowering.linear else Theory:
        solver = Solver(lowering.script, budget, theory)
        if (answer := solver.solve(effort=_EFFORT)) is False:
            return False, None
        if answer and not real and arithmetic.holds(proposition, values([table := tuple(map(round, solver.values(names)))])):
            return True, table  # type: ignore[return-value]
    return None, None


def _by_slopes(proposition: Proposition, change: Change, budget: Budget) -> bool:
    """A proof by calculus: the move lowers no comparison, or none where those that it never lowers are true."""
    assert change.move
    normal, move = trends.normal(proposition), (0, *change.move)
    parts = normal.operands if isinstance(normal, And) else (normal,)
    steady = [part for part in parts if move in trends.harmless(part)]
    defined = Not(trends.partly_undefined(normal))
    for part in (part for part in parts if part not in steady):
        falls = _falls(part, change.move) if isinstance(part, Comparison) and steady else None
        always_defined = not any(arithmetic.domain(atom.left, atom.right) for atom in find(And(tuple(steady)), Comparison))
        if falls is None or not always_defined or _satisfiable(And((*steady, falls)), budget, search=True, real=True)[0] is not False:
            return False
    return defined == Not(Truth(False)) or _satisfiable(And((normal, change.where, Not(change.of(defined)))), budget)[0] is False


def _falls(comparison: Comparison, move: tuple[int, int]) -> Proposition | None:
    """That a move lowers a rational comparison's margin at a table."""
    ratio = polynomials.of_cells(trends.margin(comparison))
    if ratio is None or ratio.bottom.signs != {1}:
        return None
    top, bottom = ratio
    try:
        source, target = (top.derivative(PLACES[k]) * bottom - top * bottom.derivative(PLACES[k]) for k in move)
    except NoPolynomial:
        return None
    return Comparison("<", (target - source).expression(CELLS), ZERO)
