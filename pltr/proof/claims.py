"""Claims about formulas (PLTR, Definitions 22 and 23)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from pltr import limits
from pltr.errors import MeaningError
from pltr.semantics import core
from pltr.semantics.resolve import arguments
from pltr.semantics.resolve.formulas import resolve_formula
from pltr.semantics.resolve.vocabulary import resolve_number, unexpected
from pltr.semantics.scope import Scope
from pltr.syntax.nodes import Node
from pltr.syntax.statements import Check
from pltr.trees import find

_A_LITTLE = 1e-6

T = TypeVar("T")
Bounds = tuple[Any, Any]
"""The lower and the upper bound of a truth value: numbers, or arrays of them."""


@dataclass(frozen=True, eq=False)
class Claim:
    """With no `level`, a consequence is claimed at every level and an equivalence for the whole interval."""

    premises: tuple[core.Formula, ...]
    conclusion: core.Formula
    scope: Scope
    equivalence: bool = False
    level: Fraction | None = None
    strictly: bool = False
    seconds: float = limits.CHECK_SECONDS
    written: Node | None = None

    @property
    def formulas(self) -> tuple[core.Formula, ...]:
        return (*self.premises, self.conclusion)

    def find(self, kind: type[T]) -> list[T]:
        return list(dict.fromkeys(found for formula in self.formulas for found in find(formula, kind)))

    @cached_property
    def atoms(self) -> list[core.Atom]:
        return self.find(core.Atom)

    @property
    def crisp(self) -> bool:
        """Whether every bound is 0 or 1."""
        return not any(isinstance(atom, core.Test | core.Uninterpreted) for atom in self.atoms)

    @property
    def whole_interval(self) -> bool:
        """Whether the conclusion must have the very value of a premise."""
        return self.strictly or (self.equivalence and self.level is None)

    def gap(self, values: Sequence[Bounds], scale: Any = lambda x: x) -> Any:
        """How badly the values of the formulas break the claim. They do if it is above 0.

        A premise exactly on the level counts as being a little above it. `scale` is any rising function.
        """
        *premises, (lower, upper) = values
        if self.whole_interval:
            return reduce(np.minimum, (np.maximum(abs(x - lower), abs(y - upper)) for x, y in premises), lower * 0 + 1)
        least = reduce(np.minimum, (x for x, _ in premises), lower * 0 + 1)
        if self.level is None:
            return scale(least) - scale(lower)
        level = self.level if isinstance(lower, Fraction) else float(self.level)

        def broken(high: Any, low: Any) -> Any:
            return np.minimum(scale(high) - scale(level) + (high >= level) * _A_LITTLE, scale(level) - scale(low))

        return np.maximum(broken(least, lower), broken(lower, least)) if self.equivalence else broken(least, lower)


def resolve_claim(statement: Check, scope: Scope) -> Claim:
    if statement.strictly and statement.operator == "===":
        raise MeaningError("`strictly` is for `|=`; `===` is strict already", statement.span)
    options = arguments.read_options(statement.options, {"timeout": _seconds}, scope)
    return Claim(
        tuple(resolve_formula(premise, scope) for premise in statement.premises),
        resolve_formula(statement.conclusion, scope),
        scope,
        statement.operator == "===",
        None if statement.level is None else arguments.probability(statement.level, scope),
        statement.strictly,
        options.get("timeout", limits.CHECK_SECONDS),
        statement,
    )


def _seconds(node: Node, scope: Scope) -> float:
    if (seconds := resolve_number(node, scope)) <= 0:
        raise unexpected(node, "a number of seconds above 0")
    return float(seconds)
