"""From the syntax after `where` to search spaces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr import limits
from pltr.data import derive
from pltr.data.domains import Domain, Kind, Schema
from pltr.data.relation import Relation
from pltr.errors import LimitError, MeaningError
from pltr.search.spaces.coefficients import COEFFICIENTS
from pltr.search.spaces.literals import Ids, Literal, Literals
from pltr.search.spaces.space import Pairs, Part, Space
from pltr.semantics import core
from pltr.semantics.resolve import arguments
from pltr.semantics.resolve.conditions import Conditions, require_order, resolve_attribute
from pltr.semantics.resolve.vocabulary import brief, unexpected, unknown, wrong_arity
from pltr.semantics.scope import Scope
from pltr.symbols.expressions import Not, Proposition
from pltr.syntax import nodes
from pltr.syntax.nodes import Node
from pltr.trees import find

_JOINS = {"conj": "and", "disj": "or"}
_MODIFIERS = "negated", "both", "basic", "one_of"
_ANY_LENGTH = 10**9


class _Slot(NamedTuple):
    """Literals of which a cedent has at most one. `starred` ones give way to an attribute that is listed."""

    literals: list[Literal]
    basic: frozenset[Literal] = frozenset()
    starred: bool = False


@dataclass
class _Join:
    operator: str
    members: list[_Slot | _Join]
    lengths: range
    containing: tuple[frozenset[Literal], ...]
    node: Node


class SpaceReader:
    """Reads the spaces of one statement, and numbers their literals. `named` attributes are not in `*`."""

    def __init__(self, named: set[str], relations: list[Relation]) -> None:
        self.named = named
        self.relations = relations
        self.ids: dict[Literal, int] = {}
        self.domains: dict[str, Domain] = {}
        self.left_out: dict[str, None] = {}
        self.schema: Schema = {}

    @property
    def literals(self) -> Literals:
        return Literals(list(self.ids), self.domains)

    def space(self, node: Node, schema: Schema, scope: Scope) -> Space:
        self.schema = schema
        members = self._members(node, scope)
        whole = (
            members[0] if members and isinstance(members[0], _Join) else _Join("and", members, range(1, 2), (), node)
        )
        return self._laid_out(whole)

    def pairs(self, holes: tuple[str, str], node: Node, schema: Schema, scope: Scope) -> tuple[Pairs, Space]:
        node, scope = scope.expand(node)
        if not (isinstance(node, nodes.Call) and node.target == nodes.Name("pairs") and node.arguments):
            raise unexpected(node, "`pairs(...)`, which fills two holes")
        self.schema = schema
        slots = self._slots(node, node.arguments, scope)
        for slot in slots:  # a Boolean attribute has two values to compare
            slot.literals.extend(
                [x._replace(categories=(False,)) for x in slot.literals if x.categories == (True,) and not x.negated]
            )
        space = self._laid_out(_Join("and", [*slots], range(1, 2), (), node))
        literals, first, second = list(self.ids), list[Ids](), list[Ids]()
        by_attribute: dict[str, list[int]] = {}
        for id in space.literals.tolist():
            by_attribute.setdefault(literals[id].attribute, []).append(id)
        if sum(len(ids) ** 2 for ids in by_attribute.values()) > limits.CANDIDATES:
            raise LimitError(f"there are more than {limits.CANDIDATES:,} pairs", node.span)
        for ids in by_attribute.values():
            covers = self._covers([literals[id] for id in ids], node)
            one, other = np.nonzero((covers @ covers.T == 0) & ~np.eye(len(ids), dtype=np.bool_))
            first, second = [*first, np.array(ids, np.int32)[one]], [*second, np.array(ids, np.int32)[other]]
        return Pairs(holes, *(np.concatenate(side or [np.zeros(0, np.int32)]) for side in (first, second))), space

    def _covers(self, literals: list[Literal], node: Node) -> NDArray[np.float32]:
        """Which categories each literal of one attribute is true of."""
        if any(literal.given for literal in literals):
            raise MeaningError("`pairs` needs categories or coefficients", node.span, "`cut` a numeric attribute first")
        codes = {category: k for k, category in enumerate(self._categories(literals[0].attribute))}
        covers = np.zeros((len(literals), len(codes)), np.float32)
        for row, literal in zip(covers, literals, strict=True):
            row[:] = literal.negated
            row[[codes[category] for category in literal.categories if category in codes]] = not literal.negated
        return covers

    def _members(self, node: Node, scope: Scope) -> list[_Slot | _Join]:
        node, scope = Conditions(self.schema).expand(node, scope)
        match node:
            case nodes.Star():
                unnamed = {name: domain for name, domain in self.schema.items() if name not in self.named}
                self.left_out |= {name: None for name, domain in unnamed.items() if not domain.discrete}
                return [_Slot(self._each(name), starred=True) for name, domain in unnamed.items() if domain.discrete]
            case nodes.Name():
                return [_Slot(self._each(self._attribute(node, scope).name))]
            case nodes.Call(nodes.Name(name), parts) if not self._is_coefficient_of(name, parts):
                return self._called(node, name, parts, scope)
        return [_Slot([self._given(Conditions(self.schema).proposition(node, scope), scope.exposed(node), node)])]

    def _is_coefficient_of(self, name: str, parts: tuple[Node, ...]) -> bool:
        """As in `job("a", "b")`, or `missing(x)`."""
        return name == "missing" or (
            name in self.schema and all(isinstance(x, nodes.Text | nodes.Number) for x in parts)
        )

    def _called(self, node: nodes.Call, name: str, parts: tuple[Node, ...], scope: Scope) -> list[_Slot | _Join]:
        if name in _JOINS:
            return [self._join(node, _JOINS[name], scope)]
        if name in COEFFICIENTS:
            return self._coefficients(node, name, scope)
        if name == "pairs":
            raise MeaningError("`pairs` fills two holes", node.span, "write `?u, ?v = pairs(...)`")
        if name == "cut":
            raise MeaningError("`cut` makes an attribute", node.span, f"derive it first: `derive R.band = {node}`")
        if name not in _MODIFIERS:
            assert isinstance(node.target, nodes.Name)
            raise unknown(node.target, "search space", [*_JOINS, *COEFFICIENTS, *_MODIFIERS, "pairs"])
        slots = self._slots(node, parts, scope)
        if name == "one_of":
            return [
                _Slot([x for slot in slots for x in slot.literals], frozenset().union(*(slot.basic for slot in slots)))
            ]
        if name == "basic":
            return [slot._replace(basic=frozenset(slot.literals)) for slot in slots]

        def signed(literals: Iterable[Literal]) -> list[Literal]:
            return [*(literals if name == "both" else ()), *(x._replace(negated=not x.negated) for x in literals)]

        return [_Slot(signed(slot.literals), frozenset(signed(slot.basic)), slot.starred) for slot in slots]

    def _slots(self, node: nodes.Call, parts: tuple[Node, ...], scope: Scope) -> list[_Slot]:
        members = [member for part in parts for member in self._members(part, scope)]
        slots = [member for member in members if isinstance(member, _Slot)]
        if len(slots) < len(members) or not parts:
            raise MeaningError(f"`{node.target}` takes attributes and coefficients", node.span)
        return slots

    def _join(self, node: nodes.Call, operator: str, scope: Scope) -> _Join:
        parts, named = arguments.split(node.arguments, ("length", "containing"))
        if misspelt := [x for x in arguments.split(parts)[1] if x.name.name not in self.schema]:
            raise unknown(misspelt[0].name, "option or attribute", ["length", "containing", *self.schema])
        if not parts:
            raise wrong_arity(node, brief(node.target), "1 or more")
        options = arguments.read_options(
            named, {"length": _lengths, "containing": arguments.listed(self._itemset)}, scope
        )
        if options.get("containing") == ():
            raise MeaningError("`containing` needs at least one itemset", node.span)
        members = [member for part in parts for member in self._members(part, scope)]
        return _Join(
            operator, members, options.get("length", range(1, _ANY_LENGTH)), options.get("containing", ()), node
        )

    def _itemset(self, node: Node, scope: Scope) -> frozenset[Literal]:
        node, scope = Conditions(self.schema).expand(node, scope)
        if isinstance(node, nodes.Connective) and node.operator == "and":
            return frozenset().union(*(self._itemset(operand, scope) for operand in node.operands))
        return frozenset({self._given(Conditions(self.schema).proposition(node, scope), node, node)})

    def _attribute(self, node: Node, scope: Scope) -> core.Attribute:
        attribute = resolve_attribute(node, self.schema, scope)
        if attribute.domain.kind in (Kind.REAL, Kind.DATE):
            hint = f"derive some first: `derive R.band = cut({brief(node)}, quantiles = 4)`"
            raise MeaningError(f"`{attribute.name}` has no categories", node.span, hint)
        return attribute

    def _categories(self, name: str) -> tuple[str | bool, ...]:
        """An integer attribute has a category for each value that occurs."""
        if self.schema[name].discrete:
            return self.schema[name].categories
        found = (
            derive.as_categories(each.columns[name]).domain.categories for each in self.relations if name in each.schema
        )
        return tuple(sorted(set().union(*found), key=int))

    def _each(self, name: str) -> list[Literal]:
        if self.schema[name].kind is Kind.BOOLEAN:
            return [Literal(name, (True,))]
        return [Literal(name, (category,)) for category in self._categories(name)]

    def _coefficients(self, node: nodes.Call, kind: str, scope: Scope) -> list[_Slot | _Join]:
        if len(node.arguments) not in (1, 2):
            raise wrong_arity(node, kind, "1 or 2", f"write `{kind}(attribute, 1..3)`")
        attribute = self._attribute(node.arguments[0], scope)
        if COEFFICIENTS[kind].needs_order:
            require_order(attribute, node)
        sizes = _lengths(node.arguments[1], scope) if node.arguments[1:] else range(1, _ANY_LENGTH)
        categories = self._categories(attribute.name)

        def literals() -> Iterator[Literal]:
            listed = 0
            for size in range(max(sizes.start, 1), min(sizes.stop, len(categories))):
                for positions in COEFFICIENTS[kind].of(len(categories), size):
                    if (listed := listed + size) > limits.LITERALS:
                        raise LimitError(
                            f"these coefficients list more than {limits.LITERALS:,} categories",
                            node.span,
                            "allow fewer sizes",
                        )
                    yield Literal(attribute.name, tuple(categories[k] for k in sorted(positions)))

        return [_Slot(list(literals()))]

    def _given(self, condition: Proposition, written: Node, node: Node) -> Literal:
        member, negated = (condition.operand, True) if isinstance(condition, Not) else (condition, False)
        if isinstance(member, core.Member):
            name, domain = member.attribute.name, member.attribute.domain
            return Literal(name, tuple(sorted(member.categories, key=domain.codes.__getitem__)), negated)
        attributes = find(condition, core.Attribute)
        if len(attributes) != 1 or find(condition, core.Hole):
            raise MeaningError("a literal is about one attribute", node.span, "`derive` an attribute from this first")
        match written:
            case nodes.Compare("=", nodes.Name(), nodes.Number(value)) if (
                attributes[0].domain.kind is Kind.INTEGER and value % 1 == 0
            ):
                return Literal(attributes[0].name, (str(int(value)),))
        return Literal(attributes[0].name, (), given=(condition, written))

    def _laid_out(self, whole: _Join) -> Space:
        listed = {x.attribute for slot in _slots(whole) if not slot.starred for x in slot.literals}
        placed: dict[Literal, tuple[int, bool]] = {}
        slots = 0

        def part(join: _Join) -> Part:
            nonlocal slots
            start, inner = len(placed), []
            for member in join.members:
                if isinstance(member, _Join):
                    inner.append(part(member))
                elif new := [
                    x for x in member.literals if x not in placed and not (member.starred and x.attribute in listed)
                ]:
                    placed.update((x, (slots, x in member.basic)) for x in new)
                    slots += 1
            own = set(islice(placed, start, None)) if join.containing else set()
            if absent := [x for itemset in join.containing for x in itemset - own]:
                shown = Literals(absent, dict(self.schema)).written(0)
                raise MeaningError(f"`{brief(shown)}` is in `containing`, but not among the literals", join.node.span)
            wanted = tuple(dict.fromkeys(frozenset(map(self._id, itemset)) for itemset in join.containing))
            return Part(
                join.operator, start, len(placed), join.lengths.start, join.lengths.stop - 1, tuple(inner), wanted
            )

        for slot in _slots(whole):
            for literal in slot.literals:
                self._id(literal)
        top = part(whole)
        columns = np.array(list(placed.values()), np.int32).reshape(-1, 2)
        return Space(np.array([self.ids[x] for x in placed], np.int32), columns[:, 0], columns[:, 1] > 0, top)

    def _id(self, literal: Literal) -> int:
        self.domains[literal.attribute] = self.schema[literal.attribute]
        return self.ids.setdefault(literal, len(self.ids))


def _slots(join: _Join) -> Iterator[_Slot]:
    for member in join.members:
        yield from _slots(member) if isinstance(member, _Join) else (member,)


def _lengths(node: Node, scope: Scope) -> range:
    node, scope = scope.expand(node)
    low, high = (node.low, node.high) if isinstance(node, nodes.Range) else (node, node)
    least = arguments.whole(0, _ANY_LENGTH)(low, scope)
    return range(
        least, _ANY_LENGTH if high == nodes.Name("all") else min(arguments.whole(least)(high, scope) + 1, _ANY_LENGTH)
    )
