"""GUHA's kinds of coefficient (GUHA paper, section 3.3.2). This table is the only place to add one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

Positions = tuple[int, ...]


class Coefficient(NamedTuple):
    """`of(n, k)` gives the positions of each coefficient of k categories out of n, where 0 < k < n."""

    of: Callable[[int, int], Iterable[Positions]]
    needs_order: bool = True


def _runs(n: int, k: int, starts: Iterable[int]) -> Iterable[Positions]:
    return (tuple((start + step) % n for step in range(k)) for start in starts)


COEFFICIENTS = {
    "subset": Coefficient(lambda n, k: combinations(range(n), k), needs_order=False),
    "seq": Coefficient(lambda n, k: _runs(n, k, range(n - k + 1))),
    "cyclic": Coefficient(lambda n, k: _runs(n, k, range(n))),
    "lcut": Coefficient(lambda n, k: _runs(n, k, [0])),
    "rcut": Coefficient(lambda n, k: _runs(n, k, [n - k])),
    "cuts": Coefficient(lambda n, k: _runs(n, k, [0, n - k])),
}
