"""The cedents of a space, one by one and depth first (GUHA paper, section 3.3.3)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from pltr.search.literals import Literals
from pltr.search.spaces import Part, Space
from pltr.symbols.expressions import And, Or, Proposition, Truth

Cedent = tuple[int, ...]
"""The ids of a cedent's literals, in the order in which they were written."""


def cedents(
    space: Space, barred: Collection[int] = (), viable: Callable[[Cedent], bool] | None = None
) -> Iterator[Cedent]:
    """Every cedent with no `barred` literal. If literals are not `viable` together, no cedent with them all is made."""
    grammar = _Grammar(space)
    slot, ids = grammar.slot, grammar.ids

    def branches(chosen: Cedent, live: list[int]) -> Iterator[tuple[Cedent, list[int]]]:
        if viable is not None:
            stem = tuple([ids[p] for p in chosen])
            live = [p for p in live if viable((*stem, ids[p]))]
        for k, p in enumerate(live):
            if grammar.lengths(space.whole, longer := (*chosen, p), slot[p] + 1):
                yield longer, [q for q in live[k:] if slot[q] > slot[p]] if len(longer) < space.whole.longest else []

    stack = [iter([((), [p for p, id in enumerate(ids) if id not in barred])])]
    while stack:
        for chosen, live in stack[-1]:
            if grammar.lengths(space.whole, chosen, grammar.slots):
                yield tuple([ids[p] for p in chosen])
            if live:
                stack.append(branches(chosen, live))
                break
        else:
            stack.pop()


class _Grammar:
    """Which sets of positions the parts of a space allow."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.ids: list[int] = space.literals.tolist()
        self.slot: list[int] = space.slot.tolist()
        self.slots = self.slot[-1] + 1 if self.slot else 0
        self.basics = {part: space.basics(part) for part in space.parts}

    def lengths(self, part: Part, chosen: Cedent, free: int) -> range:
        """Bounds on the part's length if literals may be added from the slot `free` on; exact if there is none left."""
        slot = self.slot
        here = [p for p in chosen if part.start <= p < part.stop]
        least, most = len(here), len(here) + self._open(part, free)
        for inner in part.parts:
            if not (lengths := self.lengths(inner, chosen, free)):
                return lengths
            has = sum(inner.start <= p < inner.stop for p in here)
            least += lengths[0] - has
            most += lengths[-1] - has - self._open(inner, free)

        def attainable(p: int) -> bool:
            return slot[p] >= free or p in here

        if (basics := self.basics[part]) and not any(map(attainable, basics)):
            most = 0
        position = self.space.position
        if part.containing and not any(all(attainable(position[id]) for id in wanted) for wanted in part.containing):
            most = 0 if part is not self.space.whole else -1
        return range(max(least, part.shortest), min(most, part.longest) + 1)

    def _open(self, part: Part, free: int) -> int:
        """How many of the part's slots are still free."""
        if part.start == part.stop:
            return 0
        return max(0, self.slot[part.stop - 1] + 1 - max(free, self.slot[part.start]))


def condition(space: Space, literals: Literals, cedent: Sequence[int]) -> Proposition:
    """What a cedent means. The empty one is `true`."""
    return assembled(space, {space.position[id]: literals.condition(id) for id in cedent})


def assembled(space: Space, conditions: dict[int, Proposition]) -> Proposition:
    """The conditions at some positions, joined as the parts of the space join them."""

    def join(part: Part, positions: list[int]) -> Proposition:
        operands = {p: conditions[p] for p in positions}
        for inner in part.parts:
            if inside := [p for p in positions if inner.start <= p < inner.stop]:
                operands = {p: x for p, x in operands.items() if p not in inside} | {inside[0]: join(inner, inside)}
        first, *others = (operands[p] for p in sorted(operands))
        return (And if part.operator == "and" else Or)((first, *others)) if others else first

    return join(space.whole, sorted(conditions)) if conditions else Truth(True)
