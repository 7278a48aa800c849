"""All that the walk reads, as arrays."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

CLOSED, MAXIMAL = 1, 2
EVERY = -1
"""In the place of a card: every row."""


class Forest(NamedTuple):
    """Items to conjoin, and probes to count each conjunction against. Cards are known by their row in `cards`.

    The rows of the table are arranged so that the *focus*, outside which no probe's first count has a row, comes first.
    """

    cards: Any
    """The first two hold the rows surely and possibly in the root."""
    focus: int
    """The number of blocks of the focus."""
    focused: Any
    """For each card, whether it lies within the focus."""

    items: Any
    """For each item, rarest first: its sure and its possible card."""
    counts: Any
    """Its number of rows in the focus."""
    lengths: Any
    """Its number of literals."""
    groups: Any
    """The groups that it belongs to, such as its slot and its attribute. Group 0 is padding."""
    amounts: Any
    """What it adds to each of those."""
    caps: Any
    """For each group, the most that a node may have of it."""
    shortest: int
    longest: int
    depth: int

    probes: Any
    """For each probe, the cards whose rows in a node are counted."""
    sides: Any
    """For each of these counts, whether it is of the rows surely (0) or possibly (1) in the node."""
    least: Any
    """For each probe, the *guards*: what its first counts must reach. They only fall on the way down, so they prune."""
    lines: Any
    """For each probe, weights of its first counts and a constant. A candidate has no such sum below zero."""
    rivals: Any
    """For each probe, the groups of its attributes, of which a node may have nothing."""
    condense: int
    """0, `CLOSED` or `MAXIMAL`."""

    size: int
    rows: Any
    starts: Any
    places: Any
    """Sparse baskets have no cards at the root, but this index; see `frames.transpose`."""

    def writeable(self) -> Forest:
        """Dask hands over read-only arrays, for which the walk would be compiled again."""
        return Forest._make(np.require(x, requirements="W") if isinstance(x, np.ndarray) else x for x in self)
