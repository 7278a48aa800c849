"""What the papers' algorithms share."""

from __future__ import annotations

from collections import defaultdict

from pltr import limits
from pltr.errors import LimitError

Itemset = tuple[int, ...]
Counts = dict[Itemset, int]
Work = dict[str, int]
"""How much an algorithm made, as the 3D2ARM paper counts it."""


def rows_of_items(transactions: list[list[int]]) -> dict[int, int]:
    """For each item, its transactions as the bits of an integer."""
    bits: dict[int, bytearray] = defaultdict(lambda: bytearray(len(transactions) // 8 + 1))
    for row, transaction in enumerate(transactions):
        for item in transaction:
            bits[item][row >> 3] |= 1 << (row & 7)
    return {item: int.from_bytes(own, "little") for item, own in bits.items()}


def refuse_too_many(count: float, what: str) -> None:
    if count > limits.CANDIDATES:
        hint = "raise the threshold, or leave out `algorithm`"
        raise LimitError(
            f"this algorithm needs {count:,.0f} {what}, past the limit of {limits.CANDIDATES:,}", hint=hint
        )
