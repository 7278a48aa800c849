"""Search spaces: the cedents that may fill a hole (GUHA paper, section 3.3).

A space lists its literals in the order in which they were written; a *position* is an index into that list. Slots and
parts are runs of positions. A cedent is a set of positions with at most one in each slot, which every part allows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pltr.search.literals import Ids


@dataclass(frozen=True, slots=True)
class Part:
    """One `conj` or `disj`: the positions `start:stop`, joined by `and` or `or`.

    A cedent has from `shortest` to `longest` literals here, those of inner parts included. If it has any, and some of
    the part's own literals are basic, it has a basic one. If there are `containing` itemsets (of literal ids), it
    has all the literals of one of them.
    """

    operator: str
    start: int
    stop: int
    shortest: int
    longest: int
    parts: tuple[Part, ...] = ()
    containing: tuple[frozenset[int], ...] = ()


@dataclass(frozen=True, eq=False)
class Space:
    """For each position: the id of its literal, its slot (0, 1, ... in order) and whether it is basic.

    No literal occurs twice. A slot made by `one_of` holds several attributes, and an attribute may have several
    slots, as in `conj(lcut(x), rcut(x))`. A bare coefficient is a conjunction of one literal.
    """

    literals: Ids
    slot: Ids
    basic: NDArray[np.bool_]
    whole: Part

    @property
    def flat(self) -> bool:
        """Whether slots, and the `length` and `containing` of the whole, are all that a cedent must obey."""
        return not self.whole.parts and not self.basic.any()


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two holes that are filled together, with the literals `first[k]` and `second[k]` of one attribute."""

    holes: tuple[str, str]
    first: Ids
    second: Ids
