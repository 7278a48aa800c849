"""Cards: sets of rows as bitstrings (GUHA paper, section 3.3.3).

Row i is bit i % 64 of word i // 64. The bits past the last row are 0. No card is changed once it is made.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr import limits

Card = NDArray[np.uint64]


def pack(mask: NDArray[np.bool_]) -> Card:
    card = empty(len(mask))
    card.view(np.uint8)[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return card


def unpack(card: Card, size: int) -> NDArray[np.bool_]:
    return np.unpackbits(card.view(np.uint8), count=size, bitorder="little").view(np.bool_)


def empty(size: int) -> Card:
    return np.zeros(-(-size // 64), np.uint64)


def full(size: int) -> Card:
    card = ~empty(size)
    if size % 64:
        card[-1] = (1 << size % 64) - 1
    return card


def count(card: Card) -> int:
    return int(np.bitwise_count(card).sum(dtype=np.uint32 if len(card) < 2**26 else np.uint64))


class Cards(NamedTuple):
    """A three-valued set of rows: those surely in it, and those possibly in it. The operators are Kleene's.

    Where no row is unknown the two are one array, and each operation is done once.
    """

    sure: Card
    possible: Card

    @staticmethod
    def exactly(card: Card) -> Cards:
        return Cards(card, card)

    @property
    def two_valued(self) -> bool:
        return self.sure is self.possible

    def __and__(self, other: Cards) -> Cards:
        return self._combine(np.bitwise_and, other)

    def __or__(self, other: Cards) -> Cards:
        return self._combine(np.bitwise_or, other)

    def __sub__(self, other: Cards) -> Cards:
        return self._combine(lambda kept, dropped: kept & ~dropped, Cards(other.possible, other.sure))

    def _combine(self, operation: Callable[[Card, Card], Card], other: Cards) -> Cards:
        sure = operation(self.sure, other.sure)
        return Cards(sure, sure if self.two_valued and other.two_valued else operation(self.possible, other.possible))


class CardCache:
    """The cards that were used last, within a bound on their memory."""

    _OVERHEAD = 512  # bytes for a key and an array's header

    def __init__(self, capacity: int = limits.CARD_CACHE_BYTES) -> None:
        self.capacity = capacity
        self.used = 0
        self._cards: OrderedDict[Hashable, Card] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Card]) -> Card:
        if (card := self._cards.get(key)) is not None:
            self._cards.move_to_end(key)
            return card
        card = self._cards[key] = make()
        self.used += card.nbytes + self._OVERHEAD
        while self.used > self.capacity:
            self.used -= self._cards.popitem(last=False)[1].nbytes + self._OVERHEAD
        return card
