"""Literals: the conditions on one attribute from which cedents are made (GUHA paper, section 3.3)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr.data.domains import Category, Domain
from pltr.semantics import core
from pltr.symbols.expressions import Comparison, Constant, Not, Or, Proposition
from pltr.syntax import nodes

Ids = NDArray[np.int32]


class Literal(NamedTuple):
    """A coefficient of an attribute, or its negation.

    The categories of an integer attribute are its values, as text. Any other condition on one attribute, such as
    `age > 40`, has no categories and is `given` with its syntax.
    """

    attribute: str
    categories: tuple[Category, ...]
    negated: bool = False
    given: tuple[Proposition, nodes.Node] | None = None


class Literals(Sequence[Literal]):
    """The literals of all the holes of one search. A literal's position is its id, the same in every hole."""

    def __init__(self, literals: list[Literal], domains: dict[str, Domain]) -> None:
        self._literals = literals
        self._conditions: dict[int, Proposition] = {}
        self.domains = domains

    def __len__(self) -> int:
        return len(self._literals)

    def __iter__(self) -> Iterator[Literal]:
        return iter(self._literals)

    def __getitem__(self, id: int) -> Literal:  # type: ignore[override]
        return self._literals[id]

    @cached_property
    def attributes(self) -> list[str]:
        """The attributes that the literals are about."""
        return list(self.domains)

    @cached_property
    def attribute(self) -> Ids:
        """For each literal, the position of its attribute in `attributes`."""
        position = {name: k for k, name in enumerate(self.domains)}
        return np.array([position[literal.attribute] for literal in self._literals], np.int32)

    @cached_property
    def code(self) -> Ids:
        """For each literal, the code of its category if it is a plain item (one category, not negated), else -1."""
        codes = [
            self.domains[name].codes.get(categories[0], -1) if len(categories) == 1 and not negated else -1
            for name, categories, negated, _ in self._literals
        ]
        return np.array(codes, np.int32)

    def attributes_of(self, cedents: NDArray[Any]) -> Ids:
        """The attribute of each literal in some cedents, or -1 for padding."""
        return np.append(self.attribute, np.int32(-1))[cedents]

    def condition(self, id: int) -> Proposition:
        if id not in self._conditions:
            self._conditions[id] = self._condition(id)
        return self._conditions[id]

    def _condition(self, id: int) -> Proposition:
        name, categories, negated, given = self._literals[id]
        attribute = core.Attribute(name, self.domains[name])
        if given or attribute.domain.discrete:
            atom = given[0] if given else core.Member(attribute, frozenset(categories))
        else:
            atom = Or(tuple(Comparison("=", attribute, Constant(Fraction(value))) for value in categories))
        return Not(atom) if negated else atom

    def written(self, id: int) -> nodes.Node:
        name, categories, negated, given = self._literals[id]
        atom = given[1] if given else _coefficient(nodes.Name(name), categories, self.domains[name])
        return nodes.Not(atom) if negated else atom


def _coefficient(attribute: nodes.Name, categories: tuple[Category, ...], domain: Domain) -> nodes.Node:
    def value(category: Category) -> nodes.Node:
        if isinstance(category, bool):
            return nodes.Boolean(category)
        return nodes.Text(category) if domain.discrete else nodes.number(int(category))

    if categories == (True,):
        return attribute
    values = tuple(map(value, categories))
    if len(values) == 1:
        return nodes.Compare("=", attribute, values[0])
    return nodes.Compare("in", attribute, nodes.SetOf(values))
