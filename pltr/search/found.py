"""What a search returns: the fillings that make the formula true, by column."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

Indices = NDArray[Any]


class Cedents(Protocol):
    """A table of cedents. A plain matrix of signed integers is one; a kernel may keep a tree that acts as one."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: Indices, /) -> NDArray[Any]:
        """A row for each cedent asked for: the ids of its literals and -1 for padding, in any order."""


class Filling(NamedTuple):
    """How one hole is filled: rule k has the cedent `index[k]`. The table may hold unused or equal cedents."""

    cedents: Cedents
    index: Indices


@dataclass(frozen=True, eq=False)
class Found:
    """A filling for each hole for a condition, and columns of numbers; all have one entry for each rule.

    | Columns | For |
    |---|---|
    | `a`, `b`, `c`, `d`, then `a2`, ... | each distinct table of the formula, as written; see `tables.reported` |
    | `count`, then `count2`, ... | each distinct `count(...)`: the rows surely in its term |
    | `mean`, `sum`, ..., then `mean2`, ... | each distinct aggregate, over the rows surely in its term |
    | `p_value`, `adjusted_p` | a formula with a test |
    | `lower`, `upper` | the formula's value, left out when it is always [1, 1] |

    `variant` is each rule's position in `Task.variants`, or None if there is just one. `tested` is the size of the
    family of tests, and `work` counts what the algorithm made, such as candidates.
    """

    fillings: dict[str, Filling]
    columns: dict[str, NDArray[Any]]
    variant: Indices | None = None
    tested: int | None = None
    work: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.fillings.values())).index if self.variant is None else self.variant)

    def take(self, rules: Indices | slice) -> Found:
        """Some of the rules, chosen by position or by a mask."""
        return replace(
            self,
            fillings={hole: Filling(cedents, index[rules]) for hole, (cedents, index) in self.fillings.items()},
            columns={name: column[rules] for name, column in self.columns.items()},
            variant=None if self.variant is None else self.variant[rules],
        )


def numbered(name: str, k: int) -> str:
    """The column for the k-th quantity of one name, counted from 0: `a`, `a2`, `a3`."""
    return f"{name}{k + 1}" if k else name
