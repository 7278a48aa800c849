"""Which moves of a row never lower a measure, whatever the table is.

A *move* takes one row from one place to another. For a quotient of polynomials in the cells, the derivative along a
move is again such a quotient. Cells are never negative, so if the coefficients of its numerator all have one sign, so
has the derivative. A function such as `sqrt` passes on the directions of its arguments. The test is sufficient and not
necessary: a move that it cannot judge counts as one that may lower the measure.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache, lru_cache, reduce
from itertools import permutations

from pltr.symbols import arithmetic, polynomials
from pltr.symbols.completions.inequalities import linear_form, margin, partly_undefined
from pltr.symbols.completions.ninefold import PLACES
from pltr.symbols.expressions import (
    CELLS,
    Apply,
    Cell,
    Comparison,
    Constant,
    Expression,
    Proposition,
)
from pltr.symbols.functions import FUNCTIONS
from pltr.symbols.polynomials import NoPolynomial
from pltr.trees import find

Move = tuple[int, int, int]
"""The number of a table, and the positions in `PLACES` that a row goes from and to."""
Signs = frozenset[int]
"""The signs that a number may have, besides being zero."""

ANY_SIGN = frozenset({-1, 1})


@cache
def moves(tables: int) -> list[Move]:
    """Every move in some number of tables."""
    return [(table, *pair) for table in range(tables) for pair in permutations(range(len(PLACES)), 2)]


@lru_cache(4096)
def truth_preserving_moves(proposition: Proposition, tables: int = 1) -> frozenset[Move]:
    """The moves that never make a proposition in normal form false, provided that its measures stay defined."""
    return frozenset(moves(tables)).intersection(*(_moves_that_keep(x, tables) for x in find(proposition, Comparison)))


def safe_moves(proposition: Proposition, tables: int = 1) -> frozenset[Move]:
    """The moves that never make a proposition in normal form false, nor any of its measures undefined."""
    towards_undefined = truth_preserving_moves(partly_undefined(proposition), tables)
    return truth_preserving_moves(proposition, tables) & {(table, j, i) for table, i, j in towards_undefined}


def _moves_that_keep(comparison: Comparison, tables: int) -> frozenset[Move]:
    expression = margin(comparison)
    if isinstance(comparison.right, Constant) and linear_form(expression) is None:  # one answer serves every threshold
        expression = comparison.left if ">" in comparison.operator else Apply("neg", (comparison.left,))
    return nondecreasing_moves(expression, tables)


@lru_cache(4096)
def nondecreasing_moves(expression: Expression, tables: int = 1) -> frozenset[Move]:
    """The moves that never lower an expression."""
    if form := linear_form(expression):
        weights = {(cell.table, PLACES.index(cell.name)): weight for cell, weight in form[0].items()}
        return frozenset((t, i, j) for t, i, j in moves(tables) if weights.get((t, j), 0) >= weights.get((t, i), 0))
    slopes = _slopes(expression, tables)
    return frozenset(move for move, signs in slopes.items() if -1 not in signs)


def _slopes(expression: Expression, tables: int) -> dict[Move, Signs]:
    """For each move, the signs that the change of an expression may have."""
    if (ratio := polynomials.of_cells(expression)) is not None and ratio.bottom.signs == {
        1
    }:  # so it never changes sign
        with suppress(NoPolynomial):
            top, bottom = ratio
            keys = [[Cell(cell.name, table).key for cell in CELLS] for table in range(tables)]
            partial = [
                [*(top.derivative(x) * bottom - top * bottom.derivative(x) for x in row), polynomials.ZERO]
                for row in keys
            ]
            return {(t, i, j): (partial[t][j] - partial[t][i]).signs for t, i, j in moves(tables)}
    if not arithmetic.variables(expression):
        return dict.fromkeys(moves(tables), frozenset())
    if not isinstance(expression, Apply):
        return dict.fromkeys(moves(tables), ANY_SIGN)
    directions = FUNCTIONS[expression.function].directions or (0,) * 2
    parts = [_slopes(argument, tables) for argument in expression.arguments]
    ways = [directions[min(k, len(directions) - 1)] for k in range(len(parts))]

    def signs(move: Move) -> Signs:
        each = (
            frozenset(way * x for x in part[move]) if way else ANY_SIGN
            for way, part in zip(ways, parts, strict=True)
            if part[move]
        )
        return reduce(frozenset.union, each, frozenset())

    return {move: signs(move) for move in moves(tables)}
