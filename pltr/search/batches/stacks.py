"""The evaluator, run on many fillings at once: a hole's value is a stack of cards, one for each filling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pltr.data.cards import Card, Cards
from pltr.data.excerpts import Window
from pltr.search.results.found import Found
from pltr.search.spaces.literals import Literals
from pltr.search.spaces.space import Part, Space
from pltr.search.task import Task
from pltr.semantics import core
from pltr.semantics.rows import Database
from pltr.symbols.expressions import Proposition

_BATCH_BYTES = 2**20
WINDOW_WORDS = 2**12


def literal_cards(literals: Literals, ids: NDArray[Any], database: Database, name: str) -> Cards:
    """A stack with a card for each of some literals."""
    each = [database.cards(literals.condition(id), name) for id in ids.tolist()]
    shape = len(each), len(database.relations[name].everything)
    sure = np.array([one.sure for one in each], np.uint64).reshape(shape)
    return Cards(sure, sure if all(one.two_valued for one in each) else np.array([one.possible for one in each]))


class CedentCards:
    """The cards of a table of cedents, made for a few rows of it at a time."""

    def __init__(self, rows: NDArray[Any], space: Space, literals: Literals, database: Database, name: str) -> None:
        self.space = space
        self.positions = space.positions(rows)
        used = np.flatnonzero(np.bincount(self.positions.ravel(), minlength=1)[: len(space.literals)])
        self.local = np.zeros(len(space.literals) + 1, np.intp)
        self.local[used] = np.arange(len(used))
        self.literals = literal_cards(literals, space.literals[used], database, name)
        self.everything = database.relations[name].everything

    def __getitem__(self, chosen: Any) -> Cards:
        positions = self.positions[chosen]
        sure = self._part(self.space.whole, positions, self.literals.sure)
        return Cards(
            sure, sure if self.literals.two_valued else self._part(self.space.whole, positions, self.literals.possible)
        )

    def _part(self, part: Part, positions: NDArray[Any], stack: Card) -> Card:
        """Every row, where the part is absent."""
        join = np.bitwise_and if part.operator == "and" else np.bitwise_or
        own = np.append(self.space.owner == self.space.parts.index(part), False)[positions]
        started = own[:, 0].copy()
        found = (
            stack[self.local[positions[:, 0]]] if len(stack) else np.empty((len(own), len(self.everything)), np.uint64)
        )
        found[~started] = self.everything

        def add(present: Any, more: Card) -> None:
            joining, first = present & started, present & ~started
            join(found, more, out=found, where=joining.all() or joining[:, None])
            found[first] = more[first]
            started[present] = True

        for column in range(1, own.shape[1]):
            if own[:, column].all() or (started.all() and not part.parts):  # a repeated literal changes nothing
                add(
                    own[:, column] | started,
                    stack[self.local[np.where(own[:, column], positions[:, column], positions[:, 0])]],
                )
            elif own[:, column].any():
                add(own[:, column], stack[self.local[positions[:, column]]])
        for inner in part.parts:
            add(
                ((inner.start <= positions) & (positions < inner.stop)).any(axis=1), self._part(inner, positions, stack)
            )
        return found


class Filled(Database):
    """A database in which holes have values: `holes[hole, relation]`."""

    def __init__(self, database: Database, holes: Mapping[tuple[str, str], Cards]) -> None:
        super().__init__(database.relations, database.settings)
        self.holes = holes

    def cards(self, condition: Proposition, name: str) -> Cards:
        return self.holes[condition.name, name] if isinstance(condition, core.Hole) else super().cards(condition, name)


class _Slice(dict[tuple[str, str], Cards]):
    def __init__(self, source: Stacks, chosen: slice) -> None:
        self.source, self.chosen = source, chosen

    def __missing__(self, key: tuple[str, str]) -> Cards:
        self[key] = self.source.cedents(*key)[self.chosen]
        return self[key]


class Stacks:
    """The holes' values for some fillings."""

    def __init__(self, task: Task, found: Found, database: Database | None = None) -> None:
        self.task = task
        self.found = found
        self.database = database or task.scope.database
        self._cedents: dict[tuple[str, str], CedentCards] = {}

    def cedents(self, hole: str, name: str) -> CedentCards:
        if (hole, name) not in self._cedents:
            space = self.task.spaces[hole.rstrip("'")]
            self._cedents[hole, name] = CedentCards(
                self.found.fillings[hole].rows, space, self.task.literals, self.database, name
            )
        return self._cedents[hole, name]

    def all(self) -> Filled:
        return Filled(self.database, _Slice(self, slice(None)))

    def batches(self) -> Iterator[tuple[int, Filled]]:
        """Each batch's size and its database. A batch's stacks fit in the processor's cache. There is at least one."""
        relations = self.database.relations
        used = [self.task.relation[0]] if self.task.relation else relations
        step = max(1, _BATCH_BYTES // (8 * max(1, *(len(relations[name].everything) for name in used))))
        for start in range(0, max(1, len(self.found)), step):
            yield min(step, len(self.found) - start), Filled(self.database, _Slice(self, slice(start, start + step)))

    def windows(self) -> Iterator[tuple[slice, Stacks]]:
        """The same fillings on each run of the rows that is short enough for its values to stay in the cache."""
        assert self.task.relation
        name, relation = self.task.relation
        if len(relation.everything) <= WINDOW_WORDS:
            yield slice(None), self
            return
        for start in range(0, len(relation.everything), WINDOW_WORDS):
            window = Window(relation, start, start + WINDOW_WORDS)
            yield window.rows, Stacks(self.task, self.found, Database({name: window}, self.database.settings))
