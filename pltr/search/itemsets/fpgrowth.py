"""FP-Growth (Han, Pei and Yin, 2000): a prefix tree of the transactions, and a smaller one for each frequent item."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pltr.search.itemsets.counting import Counts, Itemset, Work, refuse_too_many

Paths = Iterable[tuple[Sequence[int], int]]


@dataclass(slots=True)
class _Node:
    item: int
    parent: _Node | None
    count: int = 0
    children: dict[int, _Node] = field(default_factory=dict)

    def above(self) -> Iterator[int]:
        node = self.parent
        while node and node.parent:
            yield node.item
            node = node.parent


def fpgrowth(transactions: list[list[int]], least: int, longest: int, improved: bool) -> tuple[Counts, Work]:
    found: Counts = {}
    sizes = []

    def grow(paths: Paths, suffix: Itemset) -> None:
        header = _tree(list(paths), least)
        sizes.append(sum(map(len, header.values())))
        refuse_too_many(len(found), "itemsets")
        for item, nodes in header.items():
            found[tuple(sorted((item, *suffix)))] = sum(node.count for node in nodes)
            if len(suffix) + 1 < longest:
                grow(((list(node.above()), node.count) for node in nodes), (item, *suffix))

    grow(((transaction, 1) for transaction in transactions if longest), ())
    return found, {"tree nodes": sizes[0], "conditional tree nodes": sum(sizes[1:])}


def _tree(paths: Paths, least: int) -> dict[int, list[_Node]]:
    """The header table of a tree of the frequent items, in which the commonest are nearest the root."""
    counts: Counter[int] = Counter()
    for path, count in paths:
        for item in path:
            counts[item] += count
    rank = {item: k for k, (item, count) in enumerate(counts.most_common()) if count >= least}
    root, header = _Node(-1, None), {item: list[_Node]() for item in rank}
    for path, count in paths:
        node = root
        for item in sorted(filter(rank.__contains__, path), key=rank.__getitem__):
            if item not in node.children:
                node.children[item] = _Node(item, node)
                header[item].append(node.children[item])
            node = node.children[item]
            node.count += count
    return header
