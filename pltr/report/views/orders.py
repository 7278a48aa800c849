"""Orders, lattices and curves."""

from __future__ import annotations

from collections.abc import Iterator

from pltr import limits
from pltr.cosymmetric.deltas import Curve
from pltr.cosymmetric.lattices import Lattice
from pltr.cosymmetric.orders import Order, truth_label
from pltr.report.blocks import BAD, GOOD, OPEN, Block, Formula, Grid, Heading, Line, Picture, counted, spelt


def order(result: Order) -> Iterator[Block]:
    yield Heading(Formula(result.title))
    sizes = f"{counted(len(result.greater), 'rule')} among {counted(len(result.groups), 'group')}"
    yield Line(sizes, *(("transitive", GOOD) if result.is_transitive else ("not transitive", BAD)))
    yield from (Line(", ".join(cycle), "cycle", BAD) for cycle in result.cycles)
    yield from (
        Line(f"no rule says {x} > {y}, though a chain of rules joins them", "missing", OPEN) for x, y in result.missing
    )
    if result.covers:
        yield Grid(
            ["greater", "lesser", "truth"], [[*pair, truth_label(result.greater[pair])] for pair in result.covers]
        )
    if len(result.groups) <= limits.DIAGRAM_NODES:
        yield Picture(result, "the Hasse diagram")


def lattice(result: Lattice) -> Iterator[Block]:
    yield Heading(Formula(result.title))
    yield Grid(
        ["each of these", "is greater than each of these"],
        [[", ".join(side) or None for side in concept] for concept in result.concepts],
    )
    if len(result.concepts) <= limits.DIAGRAM_NODES:
        yield Picture(result, "the concept lattice")


def curve(result: Curve) -> Iterator[Block]:
    yield Heading(Formula(result.formula))
    yield Line(
        f"no delta reaches {result.level}"
        if result.largest is None
        else f"reaches {result.level} up to delta = {spelt(result.largest)}"
    )
    yield Picture(result, "truth against delta")
