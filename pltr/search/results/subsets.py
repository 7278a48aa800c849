"""Finds cedents in a table of them, by a key that is the sum of a random mark for each literal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np


class Index:
    """Cedents in different `contexts` are never the same. Two that differ share a key with a chance of 2⁻⁶⁴."""

    def __init__(self, rows: Any, contexts: Any = None) -> None:
        self.rows = -np.sort(-rows, axis=1)
        self.marks = marks(int(rows.max(initial=0)) + 1)
        self.keys = keys(self.rows) if contexts is None else keys(self.rows) + contexts
        self._order = np.argsort(self.keys)
        self._sorted = self.keys[self._order]
        self._shift = np.uint64(64 - max(1, 2 * len(rows)).bit_length())
        self._starts = np.cumsum(
            np.bincount((self._sorted >> self._shift).astype(np.intp) + 1, minlength=(2**64 >> int(self._shift)) + 1)
        )

    def find(self, wanted: Any) -> Any:
        """The position of each key, or -1. Keys are spread evenly, so their first bits nearly give their place."""
        found, left = np.full(len(wanted), -1), np.arange(len(wanted))
        places = self._starts[(wanted >> self._shift).astype(np.intp)]
        while len(left := left[within := places < len(self._sorted)]):
            places, wanted = places[within], wanted[within]
            there = self._sorted[places]
            found[left[there == wanted]] = self._order[places[there == wanted]]
            left, places, wanted = left[there < wanted], places[there < wanted] + 1, wanted[there < wanted]
        return found

    def one_fewer(self) -> Iterator[tuple[Any, Any]]:
        """Pairs of cedents, the second being the first without one literal."""
        for column in self.rows.T:
            yield self._without(larger := np.flatnonzero(column >= 0), self.marks[column[larger]])

    def more_general(self, wanted: Any) -> Iterator[tuple[Any, Any]]:
        """Pairs of cedents, the second a proper subset of the first, nearest first. `wanted` may be cleared."""
        lengths = (self.rows >= 0).sum(axis=1)
        for dropped in range(1, lengths.max(initial=0) + 1):
            for columns in combinations(range(lengths[wanted].max(initial=0)), dropped):
                larger = np.flatnonzero(wanted & (lengths > columns[-1]))
                yield self._without(larger, self.marks[self.rows[larger[:, None], columns]].sum(axis=1))

    def _without(self, larger: Any, dropped: Any) -> tuple[Any, Any]:
        smaller = self.find(self.keys[larger] - dropped)
        return larger[smaller >= 0], smaller[smaller >= 0]


def marks(literals: int, seed: int = 0) -> Any:
    """One for each literal, and zero for padding."""
    return np.append(np.random.default_rng(seed).bit_generator.random_raw(literals), np.uint64(0))


def keys(rows: Any, seed: int = 0) -> Any:
    own = marks(int(rows.max(initial=0)) + 1, seed)
    return sum((own[column] for column in rows.T), np.zeros(len(rows), np.uint64))
