"""Apriori (Agrawal and Srikant, 1994): level by level, with a candidate only where all its subsets are frequent."""

from __future__ import annotations

from functools import reduce
from itertools import combinations, groupby
from operator import and_

from pltr.search.itemsets.counting import Counts, Itemset, Work, refuse_too_many, rows_of_items


def apriori(transactions: list[list[int]], least: int, longest: int, improved: bool) -> tuple[Counts, Work]:
    rows, found, made = rows_of_items(transactions), Counts(), 0
    candidates: list[Itemset] = [(item,) for item in sorted(rows)] if longest else []
    while candidates:
        made += len(candidates)
        counts = ((itemset, reduce(and_, map(rows.__getitem__, itemset)).bit_count()) for itemset in candidates)
        level = {itemset: count for itemset, count in counts if count >= least}
        found |= level
        candidates = _joined(level) if len(candidates[0]) < longest else []
    return found, {"candidates": made}


def _joined(level: Counts) -> list[Itemset]:
    """Join the itemsets that differ in their last item, and prune those with a subset that is not frequent."""
    families = [list(family) for _, family in groupby(level, key=lambda itemset: itemset[:-1])]
    refuse_too_many(sum(len(family) * (len(family) - 1) // 2 for family in families), "candidates")
    joined = ((*one, other[-1]) for family in families for one, other in combinations(family, 2))
    return [itemset for itemset in joined if all(subset in level for subset in combinations(itemset, len(itemset) - 1))]
