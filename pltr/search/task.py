"""A resolved `mine` statement, and what a path that can run it offers to the planner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from pltr import limits
from pltr.errors import LimitError
from pltr.search.found import Found
from pltr.search.literals import Literals
from pltr.search.spaces import Pairs, Space
from pltr.semantics import core
from pltr.semantics.scope import Scope
from pltr.symbols.expressions import Expression
from pltr.syntax.nodes import Node
from pltr.syntax.statements import Mine
from pltr.trees import find

Progress = Callable[[float, float], None]
"""Told how much is done, and of how much."""


@dataclass(frozen=True)
class Options:
    """What follows `with`."""

    level: Fraction = Fraction(95, 100)
    correction: str = "holm"
    permutations: int = 999
    seed: int = 0
    top: int | None = None
    by: Node | None = None
    only: str | None = None
    known: tuple[Node, ...] = ()
    algorithm: str | None = None
    improved: bool = True
    threads: int | None = None
    limit: int = limits.RESULTS
    budget: int = limits.CANDIDATES


class Variant(NamedTuple):
    """The formula with its holes for attributes filled. No literal of a rule may be on one of these attributes."""

    attributes: dict[str, str]
    formula: core.Formula
    written: Node


class Ranking(NamedTuple):
    """Only the `top` rules with the greatest `measure` are wanted; a path may drop those that are surely below them.

    It keeps ties. The measure is over the cells of the formula's first table, or is the formula's first `core.Count`.
    """

    top: int
    measure: Expression


@dataclass(frozen=True, eq=False)
class Task:
    """Find the fillings of `spaces` in which no two holes share an attribute, `pairs` aside.

    Each hole of a pair has a space too, of one literal. `left_out` names the attributes that `*` could not use.
    """

    statement: Mine
    variants: tuple[Variant, ...]
    literals: Literals
    spaces: dict[str, Space]
    pairs: tuple[Pairs, ...]
    left_out: tuple[str, ...]
    options: Options
    ranking: Ranking | None
    scope: Scope
    client: Any = None
    progress: Progress = lambda done, total: None

    @property
    def formula(self) -> core.Formula:
        """The first variant: the only one, unless there are holes for attributes."""
        return self.variants[0].formula

    @property
    def relation(self) -> str | None:
        """The name of the relation that the formula is about, unless it draws on several."""
        bases = find(self.formula, core.Base)
        return bases[0].name if len(bases) == 1 else None

    def too_many(self) -> LimitError:
        """The error for a search that has found more than `options.limit` rules."""
        return LimitError(
            f"the search finds more than {self.options.limit:,} rules",
            self.statement.span,
            "raise a threshold, shorten `length`, ask for the best with `top = 100, by = ...`, or raise `limit`",
        )


@dataclass(frozen=True)
class Plan:
    """One way to run a task. Making it is cheap; `run` does the search, and returns rules in a repeatable order.

    `bounds` gives, in words, what the search prunes by; it is called only to explain the plan. If `condenses` is set,
    `run` itself keeps only the closed or maximal itemsets when the options ask for them.
    """

    name: str
    description: str
    run: Callable[[], Found]
    bounds: Callable[[], list[str]] = list
    condenses: bool = False
