"""A resolved `mine` statement."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from pltr import limits
from pltr.data.relation import Relation
from pltr.errors import LimitError
from pltr.search.spaces.literals import Literals
from pltr.search.spaces.space import Pairs, Space
from pltr.semantics import core
from pltr.semantics.scope import Scope
from pltr.syntax.nodes import Node
from pltr.syntax.statements import Mine
from pltr.trees import find


@dataclass(frozen=True)
class Options:
    """What follows `with`. `docs/mining.md` explains each."""

    level: Fraction = Fraction(95, 100)
    correction: str = "holm"
    permutations: int = 999
    seed: int = 0
    confirm: bool = True
    top: int | None = None
    by: Node | None = None
    only: str | None = None
    known: Node | None = None
    algorithm: str | None = None
    improved: bool = True
    threads: int | None = None
    limit: int = limits.RESULTS


class Variant(NamedTuple):
    """The formula with its holes for attributes filled. No literal may be on one of the `barred` attributes."""

    attributes: dict[str, str]
    formula: core.Formula
    written: Node
    barred: frozenset[str]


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
    scope: Scope

    @property
    def formula(self) -> core.Formula:
        """The first variant: the only one, unless there are holes for attributes."""
        return self.variants[0].formula

    @property
    def free(self) -> dict[str, Space]:
        """The spaces of the holes that are in no pair."""
        paired = {hole for pairs in self.pairs for hole in pairs.holes}
        return {hole: space for hole, space in self.spaces.items() if hole not in paired}

    @cached_property
    def relation(self) -> tuple[str, Relation] | None:
        """The relation that the formula is about and its name, unless it draws on several."""
        bases = find(self.formula, core.Base)
        return (bases[0].name, self.scope.relations[bases[0].name]) if len(bases) == 1 else None

    def too_many(self) -> LimitError:
        """The error for a search that has found more than `options.limit` rules."""
        what = "tests" if find(self.formula, core.Test) else "rules"
        return LimitError(
            f"the search finds more than {self.options.limit:,} {what}",
            self.statement.span,
            "raise a threshold, shorten `length`, ask for the best with `top = 100, by = ...`, or raise `limit`",
        )
