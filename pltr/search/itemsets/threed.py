"""3D2ARM: an array of pairs by level bounds the count of every itemset, and a second pass counts the candidates.

A pair counts on level k if its first item is at least the k-th of its transaction. So an itemset can be frequent only
if its k-th and next items are a frequent pair on level k. The paper's two planned improvements are `improved`: the
array holds only the cells that are not zero, and a candidate is dropped once too few transactions are left for it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import chain
from operator import and_

from pltr.search.itemsets.counting import Counts, Itemset, Work, refuse_too_many, rows_of_items

Level = dict[int, list[int]]
"""For each item, the later items that make a frequent pair with it on one level."""

_STRETCHES = 16


def three_d(transactions: list[list[int]], least: int, longest: int, improved: bool) -> tuple[Counts, Work]:
    items = Counter(chain.from_iterable(transactions))
    m, depth = len(items), max(map(len, transactions), default=0)
    whole = sum((m - level) * (m - level + 1) // 2 for level in range(1, depth))
    refuse_too_many(0 if improved else whole, "array cells")
    levels, cells = [], 0
    for level in array(transactions):
        cells += len(level)
        levels.append(_frequent_pairs(level, least))
    levels = levels[::-1][: max(0, longest - 1)]
    refuse_too_many(_number_of_candidates(levels), "candidates")
    candidates = list(_candidates(levels))
    counts, checks = _second_pass(transactions, candidates, least if improved else 0)
    found = {(item,): count for item, count in items.items() if longest} | counts
    work = {"array cells": cells if improved else whole, "candidates": len(candidates), "checks": checks}
    return {itemset: count for itemset, count in found.items() if count >= least}, work


def array(transactions: list[list[int]]) -> Iterator[Counter[tuple[int, int]]]:
    """The first pass: the levels from the last to the first, each being the one after it and some more pairs."""
    level: Counter[tuple[int, int]] = Counter()
    for position in reversed(range(max(map(len, transactions), default=0) - 1)):
        level.update((row[position], later) for row in transactions for later in row[position + 1 :])
        yield level


def _frequent_pairs(level: Counter[tuple[int, int]], least: int) -> Level:
    following = defaultdict(list)
    for first, second in sorted(pair for pair, count in level.items() if count >= least):
        following[first].append(second)
    return following


def _number_of_candidates(levels: list[Level]) -> int:
    ending, total = Counter(dict.fromkeys(levels[0] if levels else (), 1)), 0
    for level in levels:
        before, ending = ending, Counter()
        for item, ways in before.items():
            ending.update(dict.fromkeys(level.get(item, ()), ways))
        total += ending.total()
    return total


def _candidates(levels: list[Level]) -> Iterator[Itemset]:
    found: list[Itemset] = [(item,) for item in (levels[0] if levels else ())]
    for level in levels:
        yield from (found := [(*itemset, item) for itemset in found for item in level.get(itemset[-1], ())])


def _second_pass(transactions: list[list[int]], candidates: list[Itemset], least: int) -> tuple[Counts, int]:
    """The counts of the candidates that can reach `least`, and how many times one was sought in a transaction."""
    counts, checks, step = dict.fromkeys(candidates, 0), 0, max(1, len(transactions) // _STRETCHES)
    for start in range(0, len(transactions), step):
        stretch, left = transactions[start : start + step], max(0, len(transactions) - start - step)
        rows = defaultdict(int, rows_of_items(stretch))
        checks += len(counts) * len(stretch)
        sums = (
            (itemset, count + reduce(and_, map(rows.__getitem__, itemset)).bit_count())
            for itemset, count in counts.items()
        )
        counts = {itemset: count for itemset, count in sums if count + left >= least}
    return counts, checks
