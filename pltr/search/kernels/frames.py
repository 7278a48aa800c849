"""Frames: the cards that a branch still needs, cut down to the rows of one node so that all below it cost less."""

from __future__ import annotations

from typing import Any

from pltr.data.cards import BLOCK
from pltr.search.kernels.machine import extract, helper, kernel, ones, overflow, set_word, word

BLOCK_BYTES = 8 * BLOCK


@helper
def blocks_for(rows: int) -> int:
    """With room for one word more, which `squeeze` writes."""
    return rows // (64 * BLOCK) + 1


@helper
def fill(card: int, blocks: int, rows: int) -> None:
    """Make a card of the first so many rows."""
    for k in range(blocks * BLOCK):
        left = rows - 64 * k
        set_word(card, k, -1 if left >= 64 else (1 << left) - 1 if left > 0 else 0)


@helper
def squeeze(into: int, into_blocks: int, card: int, mask: int, blocks: int) -> None:
    """Copy the rows of a card that are in a mask, closing the gaps."""
    rows, last = 0, 0
    for k in range(blocks * BLOCK):
        kept = word(mask, k)
        bits, shift = extract(word(card, k), kept), rows & 63
        last |= bits << shift
        set_word(into, rows >> 6, last)
        rows += ones(kept)
        last = overflow(bits, shift) if shift + ones(kept) >= 64 else last
    set_word(into, rows >> 6, last)
    for k in range((rows >> 6) + 1, into_blocks * BLOCK):
        set_word(into, k, 0)


@kernel
def squeeze_all(into: Any, start: int, blocks: int, cards: Any, mask: Any) -> None:
    """`squeeze` each card of a stack into the blocks from `start` of another stack."""
    for k in range(len(cards)):
        target = into[k].ctypes.data + start * BLOCK_BYTES
        squeeze(target, blocks, cards[k].ctypes.data, mask.ctypes.data, len(mask) // BLOCK)


@kernel
def transpose(offsets: Any, members: Any, rank: Any, starts: Any, rows: Any, places: Any, cursor: Any) -> None:
    """Index baskets for a walk, in which a member is the item `rank[member]`, or no item if that is negative.

    `rows` lists each basket's items in rising order, between marks of -1. `places[starts[i] : starts[i + 1]]` says
    where in `rows` the item i occurs. `cursor` is scratch.
    """
    cursor[: len(starts)] = 0
    rows[0], end = -1, 1
    for basket in range(len(offsets) - 1):
        begin = end
        for k in range(offsets[basket], offsets[basket + 1]):
            item = rank[members[k]]
            if item >= 0:
                at = end
                while rows[at - 1] > item:
                    rows[at] = rows[at - 1]
                    at -= 1
                rows[at] = item
                end += 1
        for at in range(begin, end):
            places[starts[rows[at]] + cursor[rows[at]]] = at
            cursor[rows[at]] += 1
        rows[end] = -1
        end += 1
