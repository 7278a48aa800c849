"""Cards: sets of rows as bitstrings (GUHA paper, section 3.3.3).

Row i is bit i % 64 of word i // 64. The bits past the last row are 0. No card is changed once it is made.
A stack of cards, one for each of many formulas, is a matrix with a card in each row.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pltr import limits

Card = NDArray[np.uint64]

BLOCK = 8
"""The kernels read this many words at a time."""


def pack(mask: NDArray[np.bool_]) -> Card:
    card = empty(len(mask))
    card.view(np.uint8)[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return card


def unpack(card: Card, size: int) -> NDArray[np.bool_]:
    return np.unpackbits(card.view(np.uint8), count=size, bitorder="little").view(np.bool_)


def positions(card: Card, size: int) -> NDArray[np.intp]:
    return np.flatnonzero(unpack(card, size))


def empty(size: int) -> Card:
    return np.zeros(-(-size // 64), np.uint64)


def padded_words(size: int) -> int:
    return -(-size // (64 * BLOCK)) * BLOCK


def aligned(cards: int, words: int) -> Card:
    """Room for a stack of cards, each of whole blocks that do not straddle the processor's cache lines."""
    room = np.empty(cards * words + BLOCK, np.uint64)
    start = -room.ctypes.data // 8 % BLOCK
    return room[start : start + cards * words].reshape(cards, words)


def full(size: int) -> Card:
    card = ~empty(size)
    if size % 64:
        card[-1] = (1 << size % 64) - 1
    return card


def count(card: Card) -> Any:
    """The number of rows of a card, or of each card in a stack of them."""
    return np.bitwise_count(card).sum(-1, np.uint32 if card.shape[-1] < 2**26 else np.uint64).astype(np.int64)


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
        self._lock = RLock()

    def get(self, key: Hashable, make: Callable[[], Card]) -> Card:
        with self._lock:
            if (card := self._cards.get(key)) is not None:
                self._cards.move_to_end(key)
                return card
            card = self._cards[key] = make()
            self.used += card.nbytes + self._OVERHEAD
            while self.used > self.capacity:
                self.used -= self._cards.popitem(last=False)[1].nbytes + self._OVERHEAD
            return card

    def __reduce__(self) -> tuple[Any, ...]:
        return CardCache, (self.capacity,)
