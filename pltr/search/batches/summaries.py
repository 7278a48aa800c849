"""The summaries of samples that tests need, for many fillings at once, from the kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pltr.data import cards
from pltr.data.relation import Column, Relation
from pltr.search.batches.stacks import Stacks
from pltr.semantics import core
from pltr.semantics.rows import Database
from pltr.semantics.samples import sample_cards
from pltr.symbols.statistics import moments as moment_tests
from pltr.symbols.statistics import ranks
from pltr.symbols.statistics.moments import Comoments, Moments

Values = Sequence[Any]
"""For each sample of a test, a number for every row of the relation."""


def values_of(terms: Sequence[core.Term], relation: Relation) -> Values:
    floats = {
        name: relation.columns[name].values.astype(np.float64, copy=False) for term in terms for name in term.schema
    }
    return [floats[next(iter(term.schema))] for term in terms]


def summariser(test: core.Test) -> Callable[[Stacks, Values], tuple[Any, list[Any]]] | None:
    """A function that gives the test's summary and its samples' sizes, if there is a kernel for that."""
    summarise, samples = test.predicate.summarise, test.samples

    def each(stacks: Stacks, values: Values) -> tuple[Any, list[Any]]:
        found = _moments(stacks, [[term] for term in samples], values)
        return found, [one.n for one in found]

    def differences(stacks: Stacks, values: Values) -> tuple[Any, list[Any]]:
        found = _moments(stacks, [samples], [values[0] - values[1]])
        return found, [found[0].n]

    def pairs(stacks: Stacks, values: Values) -> tuple[Any, list[Any]]:
        return (found := _comoments(stacks, samples, values)), [found.n]

    def ranked(stacks: Stacks, values: Values) -> tuple[Any, list[Any]]:
        return (found := _rank_sums(stacks, samples, values[0])), [found.m, found.n]

    if summarise is ranks.rank_sums:
        return ranked if not test.hypothesis.delta and list(samples[0].schema) == list(samples[1].schema) else None
    if test.predicate.score is moment_tests.anova:
        return None
    kernels: dict[Any, Any] = {
        moment_tests.of_each: each,
        moment_tests.of_differences: differences,
        moment_tests.of_pairs: pairs,
    }
    return kernels.get(summarise)


def moments(stacks: Stacks, terms: Sequence[core.Term]) -> Moments:
    assert stacks.task.relation
    return _moments(stacks, [terms], values_of(terms, stacks.task.relation[1]))[0]


def _samples(stacks: Stacks, groups: Sequence[Sequence[core.Term]]) -> Iterator[tuple[int, list[Any]]]:
    """For each batch: its size, and a stack for each group of terms, or one card if the group has no hole."""
    for size, database in stacks.batches():
        found = (next(iter(sample_cards(terms, database).values())) for terms in groups)
        yield size, [np.ascontiguousarray(np.atleast_2d(card)).view(np.int64) for card in found]


def _moments(stacks: Stacks, groups: Sequence[Sequence[core.Term]], values: Values) -> list[Moments]:
    from pltr.search.kernels import sums

    wholes = {id(column): _whole(column) for column in values}
    parts: list[list[Any]] = [[] for _ in groups]
    for size, samples in _samples(stacks, groups):
        for stack, column, found in zip(samples, values, parts, strict=True):
            known, whole = wholes[id(column)]
            sums.moments(stack, known, _read_only(column), whole, out := np.empty((4, len(stack))))
            found.append(np.broadcast_to(out, (4, size)))
    return [Moments(*np.hstack(found)) for found in parts]


def _whole(column: Any) -> tuple[Any, Any]:
    """The rows that have a number, and their count, mean, and sums of deviations and of squares."""
    known = np.isfinite(column)
    numbers = column if known.all() else column[known]
    deviations = numbers - (mean := numbers.mean() if len(numbers) else 0.0)
    return cards.pack(known).view(np.int64), np.array(
        [len(numbers), mean, deviations.sum(), np.einsum("i,i", deviations, deviations)]
    )


def _read_only(column: Any) -> Any:
    """So that a kernel is compiled for one type of array."""
    view = column.view()
    view.flags.writeable = False
    return view


def _comoments(stacks: Stacks, terms: Sequence[core.Term], values: Values) -> Comoments:
    from pltr.search.kernels import sums

    parts = []
    for size, (stack,) in _samples(stacks, [terms]):
        sums.comoments(stack, *map(_read_only, values), out := np.empty((4, len(stack))))
        parts.append(np.broadcast_to(out, (4, size)))
    return Comoments(*np.hstack(parts))


def _rank_sums(stacks: Stacks, terms: Sequence[core.Term], column: Any) -> ranks.RankSums:
    from pltr.search.kernels import sums

    assert stacks.task.relation
    (name, relation), order = stacks.task.relation, np.argsort(column)
    edges = np.flatnonzero(np.diff(column[order], prepend=np.nan, append=np.nan) != 0)
    sizes = np.diff(edges)
    runs, untied = np.column_stack([edges[:-1], edges[1:]])[sizes > 1], cards.pack(np.repeat(sizes == 1, sizes))
    by_value = Relation(_Reordered(relation.columns, order), relation.size)
    by_value.schema = relation.schema
    totals, parts = np.empty((2, len(untied) + 1), np.int64), []
    sorted_stacks = Stacks(stacks.task, stacks.found, Database({name: by_value}, stacks.database.settings))
    for size, samples in _samples(sorted_stacks, [[term] for term in terms]):
        x, y = (stack if len(stack) == size else np.repeat(stack, size, axis=0) for stack in samples)
        sums.rank_sums(x, y, untied.view(np.int64), runs, totals, out := np.empty((4, size)))
        parts.append(out)
    return ranks.RankSums(*np.hstack(parts))


class _Reordered(dict[str, Column]):
    """Columns with their rows in another order, each made when it is first needed."""

    def __init__(self, columns: Mapping[str, Column], order: Any) -> None:
        self.columns, self.order = columns, order

    def __missing__(self, name: str) -> Column:
        self[name] = self.columns[name].take(self.order)
        return self[name]
