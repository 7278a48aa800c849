"""The walk (GUHA paper, section 3.3.3): depth first through the conjunctions of some items, counting as it goes.

A node is a conjunction. Its *extensions* are the later items that may still be added, and its *probes* are the fillings
of the other holes that may still make a rule with it; both lists only shrink on the way down. `Forest` says what is
counted. The walk keeps no state between calls but a path, so it can stop anywhere and go on later or elsewhere.
"""

from __future__ import annotations

from typing import Any

from pltr.search.kernels.frames import BLOCK_BYTES, blocks_for, fill, squeeze
from pltr.search.kernels.machine import common, helper, intersect, kernel, set_word, word
from pltr.search.walking.forest import CLOSED, EVERY, MAXIMAL, Forest
from pltr.search.walking.memory import DONE, FRAMES, NO_ROOM, PAUSED, Output, Stack

_SQUEEZE_COST = 12  # of one card, in counts of that card
_FEW_BLOCKS = 4
_NO_PROBE = 2**62


@kernel
def walk(
    forest: Forest, stack: Stack, out: Output, cursor: Any, stop: Any, budget: int, halt: Any
) -> tuple[int, int, int]:
    """Visit the nodes from the path `cursor` to just before the path `stop`; both end with -1.

    It pauses, with `cursor` at the next node, if `out` is full, `budget` is spent or `halt` is set. It returns why it
    ended, and how many candidates and nodes it wrote.
    """
    _start(forest, stack)
    depth, candidates, nodes, spent = 0, 0, 0, 0
    replaying = cursor[0] >= 0  # the nodes above the cursor were reported before
    while True:
        node = stack.nodes[depth]
        least = _probe(forest, stack, depth)
        node.extensions, node.next, node.last = 0, 0, 0
        wanted = least >= 0
        if wanted and (node.length < forest.longest or forest.condense):
            if depth == 1 and len(forest.rows):
                if not _project(forest, stack, least):
                    if not replaying:
                        cursor[0], cursor[1] = node.item, -1
                    return NO_ROOM, candidates, nodes
            else:
                _extend(forest, stack, depth, least)
            wanted = _order(forest, stack, depth)
        if wanted and not replaying and node.length >= forest.shortest:
            candidates, nodes = _report(forest, stack, out, depth, candidates, nodes)
        if replaying:
            while node.next < node.last and stack.extensions[depth, node.next] < cursor[depth]:
                node.next += 1
        else:
            spent += (node.extensions + node.probes + 2) * (stack.frames[node.frame].blocks + 4)
        if depth and node.next < node.last:
            _compact(forest, stack, depth)

        while stack.nodes[depth].next >= stack.nodes[depth].last:
            if depth == 0:
                return DONE, candidates, nodes
            _count_groups(forest, stack, stack.nodes[depth].item, -1)
            depth, replaying = depth - 1, False
        depth += 1
        item = _step(forest, stack, depth)
        first = stack.nodes[1].item
        if first > stop[0] or (first == stop[0] and (stop[1] < 0 or (depth > 1 and stack.nodes[2].item >= stop[1]))):
            return DONE, candidates, nodes
        replaying = replaying and item == cursor[depth - 1] and cursor[depth] >= 0
        full = candidates + len(forest.least) > len(out.node) or nodes + depth >= len(out.parent)
        if not replaying and (full or spent > budget or halt[0]):
            for k in range(depth):
                cursor[k] = stack.nodes[k + 1].item
            cursor[depth] = -1
            return PAUSED, candidates, nodes


@helper
def _start(forest: Forest, stack: Stack) -> None:
    for card in range(len(forest.cards)):
        stack.addresses[0, card] = forest.cards[card].ctypes.data
    frame, root = stack.frames[0], stack.nodes[0]
    frame.blocks, frame.focus, frame.end = forest.cards.shape[1] * 8 // BLOCK_BYTES, forest.focus, 0
    root.frame, root.length, root.id = 0, 0, -1
    root.cards[0] = root.cards[1] = stack.addresses[0, 0]
    for k in range(forest.cards.shape[1]):
        if forest.cards[0, k] != forest.cards[1, k]:
            root.cards[1] = stack.addresses[0, 1]
    root.sizes[0], root.sizes[1] = forest.size if len(forest.rows) else -1, -1
    for k in range(len(stack.used)):
        stack.used[k] = 0


@helper
def _step(forest: Forest, stack: Stack, depth: int) -> int:
    """Make the node at a depth from the next extension of its parent."""
    parent, node = stack.nodes[depth - 1], stack.nodes[depth]
    item, frame = stack.extensions[depth - 1, parent.next], stack.frames[parent.frame]
    node.item, node.frame, node.id, node.length = item, parent.frame, -2, parent.length + forest.lengths[item]
    node.sizes[0], node.sizes[1] = -1, -1
    if frame.focus == frame.blocks:
        node.sizes[forest.sides[0]] = stack.counts[depth - 1, parent.next]
    parent.next += 1
    _count_groups(forest, stack, item, 1)
    if depth > 1 or not len(forest.rows):
        own, addresses = stack.own[depth].ctypes.data, stack.addresses[node.frame]
        sure, possible = forest.items[item, 0], forest.items[item, 1]
        node.cards[0] = node.cards[1] = intersect(own, parent.cards[0], addresses[sure], frame.blocks)
        if sure != possible or parent.cards[0] != parent.cards[1]:
            node.cards[1] = intersect(
                own + frame.blocks * BLOCK_BYTES, parent.cards[1], addresses[possible], frame.blocks
            )
    return item


@helper
def _count_groups(forest: Forest, stack: Stack, item: int, way: int) -> None:
    for k in range(forest.groups.shape[1]):
        stack.used[forest.groups[item, k]] += way * forest.amounts[item, k]


@helper
def _count(forest: Forest, stack: Stack, depth: int, card: int, side: int) -> int:
    """How many of a card's rows are surely (side 0) or possibly (side 1) in a node."""
    node = stack.nodes[depth]
    frame, own = stack.frames[node.frame], node.cards[side]
    if card != EVERY:
        return common(own, stack.addresses[node.frame, card], frame.focus if forest.focused[card] else frame.blocks)
    if node.sizes[side] < 0:
        same = node.cards[0] == node.cards[1] and node.sizes[1 - side] >= 0
        node.sizes[side] = node.sizes[1 - side] if same else common(own, own, frame.blocks)
    return node.sizes[side]


@helper
def _probe(forest: Forest, stack: Stack, depth: int) -> int:
    """Keep the probes whose guards the node meets. The result is the least first guard among them, or -1.

    Here and below, a list is filtered with no branch: each entry is written, and the end moves on if it is kept.
    """
    probes, kept = stack.probes[depth], 0
    for k in range(stack.nodes[depth - 1].probes if depth else len(forest.least)):
        probes[kept] = probe = stack.probes[depth - 1, k] if depth else k
        taken = 0
        for j in range(forest.rivals.shape[1]):
            taken |= stack.used[forest.rivals[probe, j]]
        kept += taken == 0
    for j in range(forest.least.shape[1]):
        live, kept = kept, 0
        for k in range(live):
            probes[kept] = probe = probes[k]
            stack.found[probe, j] = count = _count(forest, stack, depth, forest.probes[probe, j], forest.sides[j])
            kept += count >= forest.least[probe, j]
    stack.nodes[depth].probes, least = kept, _NO_PROBE
    for k in range(kept):
        least = min(least, forest.least[probes[k], 0])
    return least if kept else -1


@helper
def _fits(forest: Forest, stack: Stack, depth: int, item: int) -> bool:
    fits = stack.nodes[depth].length + forest.lengths[item] <= forest.longest or forest.condense > 0
    for k in range(forest.groups.shape[1]):
        group = forest.groups[item, k]
        fits &= stack.used[group] + forest.amounts[item, k] <= forest.caps[group]
    return fits


@helper
def _extend(forest: Forest, stack: Stack, depth: int, least: int) -> None:
    """Keep the extensions that leave enough rows in the focus. To condense, the earlier items are kept too."""
    node, kept, side = stack.nodes[depth], 0, forest.sides[0]
    if depth == 0:
        for item in range(len(forest.counts)):
            stack.extensions[0, item], stack.counts[0, item] = item, forest.counts[item]
        node.extensions = len(forest.counts)
        return
    parent, addresses, focus = stack.nodes[depth - 1], stack.addresses[node.frame], stack.frames[node.frame].focus
    for k in range(0 if forest.condense else parent.next, parent.extensions):
        item = stack.extensions[depth - 1, k]
        if item != node.item and _fits(forest, stack, depth, item):
            count = common(node.cards[side], addresses[forest.items[item, side]], focus)
            stack.extensions[depth, kept], stack.counts[depth, kept] = item, count
            kept += count >= least
    node.extensions = kept


@helper
def _project(forest: Forest, stack: Stack, least: int) -> bool:
    """`_extend` for a child of the root on baskets, which have no cards until a frame is made here, given room."""
    node, frame, rows, tally = stack.nodes[1], stack.frames[1], forest.rows, stack.tally
    places = forest.places[forest.starts[node.item] : forest.starts[node.item + 1]]
    items = range(0 if forest.condense else node.item + 1, len(forest.counts))
    for item in items:
        tally[item] = 0
    for place in places:
        at = _first_wanted(forest, place)
        while rows[at] >= 0:
            tally[rows[at]] += 1
            at += 1
    frame.blocks = frame.focus = blocks_for(len(places))
    start, size, kept = stack.arena.ctypes.data, frame.blocks * BLOCK_BYTES, 0
    for item in items:
        stack.addresses[1, item + 2] = start  # the bits of the other items go to this card, which nothing reads
        if tally[item] >= least and item != node.item and _fits(forest, stack, 1, item):
            stack.extensions[1, kept], stack.counts[1, kept] = item, tally[item]
            kept += 1
            stack.addresses[1, item + 2] = start + kept * size
    frame.end = (kept + 1) * size
    if frame.end > 8 * len(stack.arena):
        return False
    for k in range(frame.end // 8):
        set_word(start, k, 0)
    for row in range(len(places) if kept > 1 or forest.condense else 0):
        at = _first_wanted(forest, places[row])
        while rows[at] >= 0:
            card = stack.addresses[1, rows[at] + 2]
            set_word(card, row >> 6, word(card, row >> 6) | 1 << (row & 63))
            at += 1
    node.frame, node.extensions = 1, kept
    node.cards[0] = node.cards[1] = stack.own[1].ctypes.data
    fill(node.cards[0], frame.blocks, len(places))
    return True


@helper
def _first_wanted(forest: Forest, place: int) -> int:
    if not forest.condense:
        return place + 1
    while forest.rows[place - 1] >= 0:
        place -= 1
    return place


@helper
def _order(forest: Forest, stack: Stack, depth: int) -> bool:
    """Choose the extensions to follow, and say whether the node itself is wanted.

    An item that is in every row of a node is in every closed itemset below it. So there is none if the item is an
    earlier one, and none after it if it is a later one.
    """
    node = stack.nodes[depth]
    node.last = node.extensions if node.length < forest.longest else 0
    if not forest.condense:
        return True
    while depth and node.next < node.extensions and stack.extensions[depth, node.next] < node.item:
        node.next += 1
    for k in range(node.extensions):
        if stack.counts[depth, k] == stack.found[0, 0]:
            node.last = min(node.last, k + 1)
            return False
    return forest.condense == CLOSED or (forest.condense == MAXIMAL and node.extensions == 0)


@helper
def _report(forest: Forest, stack: Stack, out: Output, depth: int, candidates: int, nodes: int) -> tuple[int, int]:
    """Write the probes that are on the right side of every line, with all their counts."""
    guards, lined, before = forest.least.shape[1], forest.lines.shape[2] - 1, candidates
    probes = stack.probes[depth, : stack.nodes[depth].probes]
    for j in range(guards, lined):
        for probe in probes:
            stack.found[probe, j] = _count(forest, stack, depth, forest.probes[probe, j], forest.sides[j])
    for probe in probes:
        out.probe[candidates], passes = probe, True
        for line in range(forest.lines.shape[1]):
            height = forest.lines[probe, line, lined]
            for j in range(lined):
                height += forest.lines[probe, line, j] * stack.found[probe, j]
            passes &= height >= 0
        candidates += passes
    for j in range(len(forest.sides)):
        for k in range(before, candidates):
            probe = out.probe[k]
            card, side = forest.probes[probe, j], forest.sides[j]
            out.counts[j, k] = stack.found[probe, j] if j < lined else _count(forest, stack, depth, card, side)
    if candidates > before:
        top = depth
        while stack.nodes[top].id < -1:
            top -= 1
        for k in range(top + 1, depth + 1):
            out.parent[nodes], out.item[nodes], stack.nodes[k].id = stack.nodes[k - 1].id, stack.nodes[k].item, nodes
            nodes += 1
        for k in range(before, candidates):
            out.node[k] = stack.nodes[depth].id
    return candidates, nodes


@helper
def _compact(forest: Forest, stack: Stack, depth: int) -> None:
    """Give a node a frame of its own if the counts below it will repay that."""
    node = stack.nodes[depth]
    old, later = stack.frames[node.frame], node.last - node.next
    if old.blocks < _FEW_BLOCKS or node.frame + 1 == FRAMES or later < 2:
        return
    levels, probes = forest.longest - node.length, node.probes * (forest.probes[0, 0] != EVERY)
    below = later * (1 + (later / 2 if levels > 1 else 0) * (1 + (later / 8 if levels > 2 else 0)) / 2)
    cards = node.extensions + probes
    if below * (2 + probes / 2) < _SQUEEZE_COST * cards:
        return
    mask, rest = node.cards[1], old.focus * BLOCK_BYTES
    inside, outside = common(mask, mask, old.focus), common(mask + rest, mask + rest, old.blocks - old.focus)
    new = stack.frames[node.frame + 1]
    new.focus = blocks_for(inside)
    new.blocks, new.end = new.focus + (blocks_for(outside) if old.blocks > old.focus else 0), old.end
    room = old.end + (2 * node.extensions + node.probes * len(forest.sides) + 2) * new.blocks * BLOCK_BYTES
    saved = below * (2 + probes / 2) * (1 - new.blocks / old.blocks)
    if 2 * new.blocks > old.blocks or saved < _SQUEEZE_COST * cards or room > 8 * len(stack.arena):
        return
    stack.stamps[0] += 1
    for k in range(node.extensions):
        for side in range(2):
            _move(forest, stack, depth, forest.items[stack.extensions[depth, k], side])
    for k in range(node.probes):
        for card in forest.probes[stack.probes[depth, k]]:
            _move(forest, stack, depth, card)
    possible = _squeezed(stack, depth, mask, False)
    node.cards[0] = possible if node.cards[0] == mask else _squeezed(stack, depth, node.cards[0], False)
    node.cards[1] = possible
    node.frame += 1


@helper
def _move(forest: Forest, stack: Stack, depth: int, card: int) -> None:
    """Put a card in the node's new frame, once. The root's own card 0 never moves, so its stamp names the frame."""
    if card != EVERY and stack.stamps[card] != stack.stamps[0]:
        frame = stack.nodes[depth].frame
        stack.stamps[card] = stack.stamps[0]
        stack.addresses[frame + 1, card] = _squeezed(stack, depth, stack.addresses[frame, card], forest.focused[card])


@helper
def _squeezed(stack: Stack, depth: int, card: int, focused: bool) -> int:
    node = stack.nodes[depth]
    old, new, mask = stack.frames[node.frame], stack.frames[node.frame + 1], node.cards[1]
    into, rest = stack.arena.ctypes.data + new.end, old.focus * BLOCK_BYTES
    squeeze(into, new.focus, card, mask, old.focus)
    if old.blocks > old.focus:
        left = 0 if focused else old.blocks - old.focus
        squeeze(into + new.focus * BLOCK_BYTES, new.blocks - new.focus, card + rest, mask + rest, left)
    new.end += new.blocks * BLOCK_BYTES
    return into
