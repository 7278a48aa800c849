"""Fillings of a formula's holes, by column: the candidates of a search, and then its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[Any]


class Cedents(Protocol):
    """A table of cedents. A plain matrix of signed integers is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: Indices, /) -> NDArray[Any]:
        """A row for each cedent asked for: the ids of its literals and -1 for padding, in any order."""


@dataclass(frozen=True, eq=False)
class Tree:
    """Cedents that share their beginnings. Node k is its parent and the item `items[item[k]]`; -1 is the root."""

    parent: Indices
    item: Indices
    items: NDArray[Any]
    root: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.parent)

    def __getitem__(self, index: Indices) -> NDArray[Any]:
        columns = [np.broadcast_to(np.array(self.root, np.int32), (len(index), len(self.root)))]
        while (below := index >= 0).any():
            columns.append(np.where(below[:, None], self.items[self.item[index]], -1))
            index = np.where(below, self.parent[index], -1)
        return np.hstack(columns)


@dataclass(frozen=True, eq=False)
class Joined:
    """Several tables of cedents, one after another, each with a place before it for its cedent -1."""

    tables: Sequence[Cedents]
    starts: Indices

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, index: Indices) -> NDArray[Any]:
        order = np.argsort(index, kind="stable")
        pieces = np.split(index[order], np.searchsorted(index[order], self.starts[1:-1]))
        found = (
            table[piece - start - 1]
            for table, piece, start in zip(self.tables, pieces, self.starts, strict=False)
            if len(piece)
        )
        rows = stacked(list(found))
        rows[order] = rows.copy()
        return rows


def stacked(matrices: Sequence[NDArray[Any]]) -> NDArray[np.int32]:
    """Matrices of cedents, one below another."""
    ends = np.cumsum([0, *map(len, matrices)])
    rows = np.full((ends[-1], max((matrix.shape[1] for matrix in matrices), default=0)), -1, np.int32)
    for start, matrix in zip(ends, matrices, strict=False):
        rows[start : start + len(matrix), : matrix.shape[1]] = matrix
    return rows


def padded(cedents: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    width = max(map(len, cedents), default=0)
    return np.array([[*cedent, *[-1] * (width - len(cedent))] for cedent in cedents], np.int32).reshape(
        len(cedents), width
    )


class Filling(NamedTuple):
    """How one hole is filled: rule k has the cedent `index[k]`. The table may hold unused or equal cedents."""

    cedents: Cedents
    index: Indices  # type: ignore[assignment]

    @staticmethod
    def of(rows: NDArray[Any]) -> Filling:
        return Filling(rows, np.arange(len(rows), dtype=np.int32))

    @staticmethod
    def join(fillings: Sequence[Filling]) -> Filling:
        tables = {id(filling.cedents): filling.cedents for filling in fillings}
        if len(tables) == 1:
            return Filling(fillings[0].cedents, np.concatenate([filling.index for filling in fillings]))
        starts = np.cumsum([0, *(len(table) + 1 for table in tables.values())])
        start = dict(zip(tables, starts.tolist(), strict=False))
        index = np.concatenate([filling.index + (start[id(filling.cedents)] + 1) for filling in fillings])
        return Filling(Joined(list(tables.values()), starts), index)

    @property
    def rows(self) -> NDArray[Any]:
        return self.cedents[self.index]

    def trimmed(self) -> Filling:
        """The same, with only the cedents in use."""
        if len(self.cedents) > 8 * len(self.index):
            used, index = np.unique(self.index, return_inverse=True)
            return Filling(self.cedents[used], index.astype(np.int32))
        wanted = np.zeros(len(self.cedents) + 1, np.bool_)  # the root of a tree is -1
        wanted[self.index + 1] = True
        return Filling(
            self.cedents[np.flatnonzero(wanted) - 1], (np.cumsum(wanted, dtype=np.int32) - 1)[self.index + 1]
        )


@dataclass(frozen=True, eq=False)
class Found:
    """A filling for each hole for a condition, and columns of numbers; all have one entry for each rule.

    The column `variant`, which is there if any hole is for an attribute, is a position in `Task.variants`.
    """

    fillings: dict[str, Filling]
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.fillings.values())).index if self.fillings else self.columns["variant"])

    def take(self, rules: Indices | slice) -> Found:
        """Some of the rules, chosen by position or by a mask."""
        if isinstance(rules, np.ndarray) and rules.dtype == np.bool_:
            if rules.all():
                return self
            rules = np.flatnonzero(rules)
        fillings = {hole: Filling(cedents, index[rules]) for hole, (cedents, index) in self.fillings.items()}
        return Found(fillings, {name: column[rules] for name, column in self.columns.items()})

    def with_columns(self, **columns: NDArray[Any]) -> Found:
        return replace(self, columns=self.columns | columns)

    @staticmethod
    def concatenate(parts: Sequence[Found]) -> Found:
        parts = [part for part in parts if len(part)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        fillings = {hole: Filling.join([part.fillings[hole] for part in parts]) for hole in parts[0].fillings}
        return Found(
            fillings, {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        )


def numbered(name: str, k: int) -> str:
    """The column for the k-th quantity of one name, counted from 0: `a`, `a2`, `a3`."""
    return f"{name}{k + 1}" if k else name
