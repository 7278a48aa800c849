"""What can be read off a proposition about cells before any table is seen."""

from __future__ import annotations

from contextlib import suppress
from functools import cache, lru_cache, reduce
from itertools import permutations

from pltr.symbols import arithmetic, polynomials
from pltr.symbols.completions.tallies import PLACES
from pltr.symbols.expressions import (
    CELLS,
    NEGATED,
    And,
    Apply,
    Cell,
    Comparison,
    Constant,
    Expression,
    Iff,
    Not,
    Or,
    Proposition,
    Truth,
    joined,
    minus,
)
from pltr.symbols.functions import FUNCTIONS
from pltr.symbols.polynomials import NoPolynomial, Polynomial
from pltr.trees import find

Move = tuple[int, int, int]
"""In one table, a row goes from one of `PLACES` to another."""
Signs = frozenset[int]
"""The signs that a number may have, besides being zero."""

ANY_SIGN = frozenset({-1, 1})


@lru_cache(4096)
def normal(proposition: Proposition, wanted: bool = True) -> Proposition:
    """The proposition or its negation, made only of `and`, `or` and inequalities."""
    match proposition:
        case Truth(value):
            return Truth(value == wanted)
        case Not(operand):
            return normal(operand, not wanted)
        case And(operands) | Or(operands):
            kind = And if isinstance(proposition, And) == wanted else Or
            return joined(kind, [normal(operand, wanted) for operand in operands])
        case Iff(left, right):
            return normal(Or((And((left, right)), Not(Or((left, right))))), wanted)
        case Comparison(sign, left, right) if not wanted:
            return joined(Or, [undefined(left, right), normal(Comparison(NEGATED[sign], left, right))])
        case Comparison("=" | "!=" as sign, left, right):
            halves = ("<=", ">=") if sign == "=" else ("<", ">")
            return joined(And if sign == "=" else Or, [normal(Comparison(half, left, right)) for half in halves])
        case Comparison(sign, left, right):
            return _settled(Comparison(sign, arithmetic.folded(left), arithmetic.folded(right)))
    raise TypeError(proposition)


def undefined(*expressions: Expression) -> Proposition:
    """That one of the expressions is undefined, in normal form."""
    return normal(And(arithmetic.domain(*expressions)), False)


@lru_cache(4096)
def partly_undefined(proposition: Proposition) -> Proposition:
    return undefined(*(side for atom in find(proposition, Comparison) for side in (atom.left, atom.right)))


def _settled(comparison: Comparison) -> Proposition:
    """An inequality, unless the signs of its coefficients decide it."""
    if (top := numerator(comparison)) is not None:
        outcomes = {arithmetic.OPERATORS[comparison.operator](x, 0) for x in (*top.signs, top.constant)}
        if len(top.signs) < 2 and len(outcomes) == 1:
            return normal(And(arithmetic.domain(comparison.left, comparison.right))) if outcomes.pop() else Truth(False)
    return comparison


@lru_cache(4096)
def numerator(comparison: Comparison) -> Polynomial | None:
    """A polynomial with the sign of the left side minus the right, wherever those are defined."""
    ratio = polynomials.of_cells(minus(comparison.left, comparison.right))
    return ratio.top if ratio is not None and ratio.bottom.signs == {1} else None


@lru_cache(4096)
def margin(comparison: Comparison) -> Expression:
    """An expression that is positive where an inequality is met with room to spare: a linear one, if there is one."""
    top, flip = numerator(comparison), "<" in comparison.operator
    if top is None or top.degree > 1:
        return minus(comparison.right, comparison.left) if flip else minus(comparison.left, comparison.right)
    return (-top if flip else top).expression(find(comparison, Cell))


@cache
def moves(tables: int) -> list[Move]:
    return [(table, *pair) for table in range(tables) for pair in permutations(range(len(PLACES)), 2)]


@lru_cache(4096)
def harmless(proposition: Proposition, tables: int = 1) -> frozenset[Move]:
    """The moves that never make a normal proposition false, so long as it stays defined."""
    return frozenset(moves(tables)).intersection(*(_harmless(x, tables) for x in find(proposition, Comparison)))


def _harmless(comparison: Comparison, tables: int) -> frozenset[Move]:
    expression = margin(comparison)
    if isinstance(comparison.right, Constant) and linear(expression) is None:  # one answer serves every threshold
        expression = comparison.left if ">" in comparison.operator else Apply("neg", (comparison.left,))
    return rising(expression, tables)


@lru_cache(4096)
def rising(expression: Expression, tables: int = 1) -> frozenset[Move]:
    """The moves that never lower an expression."""
    if form := linear(expression):
        weights = {(cell.table, PLACES.index(cell.name)): weight for cell, weight in form[0].items()}
        return frozenset((t, i, j) for t, i, j in moves(tables) if weights.get((t, j), 0) >= weights.get((t, i), 0))
    slopes = _slopes(expression, tables)
    return frozenset(move for move, signs in slopes.items() if -1 not in signs)


def _slopes(expression: Expression, tables: int) -> dict[Move, Signs]:
    if (ratio := polynomials.of_cells(expression)) is not None and ratio.bottom.signs == {1}:  # else it may have a pole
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


@lru_cache(4096)
def linear(expression: Expression) -> tuple[dict[Cell, int], int, int] | None:
    """The coefficients, the constant and the common denominator of an expression that is linear in the cells."""
    ratio = polynomials.of_cells(expression)
    if ratio is None or ratio.top.degree > 1 or ratio.bottom.degree or ratio.bottom.constant <= 0:
        return None
    weights = {cell: ratio.top.terms.get((cell.key,), 0) for cell in find(expression, Cell)}
    return weights, ratio.top.constant, ratio.bottom.constant
