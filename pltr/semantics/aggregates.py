"""The sum, mean and so on of a term's values, and how far missing values could move them."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pltr.data import cards
from pltr.data.domains import Kind
from pltr.semantics import core
from pltr.semantics.rows import Database
from pltr.semantics.samples import values_of
from pltr.symbols.ratios import NotRational, Ratios

HUGE = Fraction(10**150)
"""Stands for a missing number that could be as large as one likes."""

_FEW = 10_000


class Bounds(NamedTuple):
    """`value` is over the rows with no unknown, or None if undefined. In a completion it is in `low..high`.

    `ends` is None if it is undefined in every completion. It is `shaky` if it is undefined in some.
    """

    value: Fraction | None
    ends: tuple[Fraction, Fraction] | None
    shaky: bool = False


def bounds(aggregate: core.Aggregate, database: Database) -> Bounds:
    function, term = aggregate.function, aggregate.term
    ((attribute, domain),) = term.schema.items()
    sure, maybe, blank, maybe_blank = {}, {}, 0, 0
    for name, rows in database.rows(term).items():
        relation = database.relations[name]
        inside, unsure = rows.sure, rows.possible & ~rows.sure
        if (x_card := relation.x_card(attribute)) is not None:
            blank = blank + int(cards.count(inside & x_card))
            maybe_blank = maybe_blank + int(cards.count(unsure & x_card))
            inside, unsure = inside & ~x_card, unsure & ~x_card
        sure[name], maybe[name] = (cards.positions(card, relation.size) for card in (inside, unsure))
    known, extra = values_of(term, sure, database), values_of(term, maybe, database)
    value = _exact(function, known)
    missing, unknown = database.settings.missing, len(extra) + blank + maybe_blank
    if not unknown or missing == "ignore" or (missing == "delete" and value is not None):
        return Bounds(value, None if value is None else (value, value))
    if missing == "delete":
        return Bounds(None, (-HUGE, HUGE), True)
    least = {"sum": 0, "variance": 2}.get(function, 1)
    if len(known) + unknown < least:
        return Bounds(None, None)
    if function == "variance":
        return Bounds(value, _variance_bounds(known, extra, unknown), len(known) + blank < least)
    low, high = (0, 1) if domain.kind is Kind.BOOLEAN else (-float(HUGE), float(HUGE))
    ends = [_extreme(function, known, extra, fill, blank, maybe_blank, way) for fill, way in ((low, -1), (high, 1))]
    return Bounds(value, (ends[0], ends[1]), len(known) + blank < least)


def _extreme(function: str, known: Any, extra: Any, fill: float, blank: int, maybe_blank: int, way: int) -> Fraction:
    """The greatest value (`way` 1) or the least (-1). The rows that may join do so best first, as long as they help."""
    if abs(fill) > 1 and (blank or maybe_blank) and function in ("sum", "mean"):
        return way * HUGE
    base = np.append(known, [fill] * blank) if blank else known
    joining = np.sort(np.append(extra, [fill] * maybe_blank) if maybe_blank else extra)[::-way]

    def with_first(k: int) -> Fraction:
        return _exact(function, np.concatenate([base, joining[:k]])) or Fraction(0)

    low, high = int(not len(base) and function != "sum"), len(joining)
    while low < high:
        k = (low + high) // 2
        helps = way * (Fraction(repr(joining[k].item())) - (0 if function == "sum" else with_first(k))) > 0
        low, high = (k + 1, high) if helps else (low, k)
    return with_first(low)


def _variance_bounds(known: Any, extra: Any, unknown: int) -> tuple[Fraction, Fraction]:
    """More rows never lower the sum of squares. These bounds may be wider than the completions reach."""
    every = np.concatenate([known, extra])
    least, most = ((_exact("variance", values) or Fraction(0)) * (len(values) - 1) for values in (known, every))
    return least / (len(known) + unknown - 1), HUGE if unknown > len(extra) else most / max(1, len(known) - 1)


def _exact(function: str, values: Any) -> Fraction | None:
    """Exact, unless there are many values of more than 15 digits: then as floats give it."""
    n = len(values)
    if n < 1 + (function == "variance"):
        return Fraction(0) if function == "sum" else None
    if function in ("min", "max"):
        return Fraction(repr(getattr(values, function)().item()))
    if function == "median":
        middle = [(n - 1) // 2, n // 2]
        return sum((Fraction(repr(x)) for x in np.partition(values, middle)[middle].tolist()), Fraction(0)) / 2
    power = 2 if function == "variance" else 1
    if (sums := _sums(values, power)) is None:
        return Fraction(repr(float(values.var(ddof=1) if power == 2 else getattr(values, function)())))
    return (
        sums[0] if function == "sum" else sums[0] / n if function == "mean" else (sums[1] - sums[0] ** 2 / n) / (n - 1)
    )


def _sums(values: Any, power: int) -> list[Fraction] | None:
    """The sums of the values and of their powers."""
    with suppress(NotRational):
        scaled = Ratios.short(values)
        whole = scaled.top.values if scaled.top.bound**power < 2**62 else scaled.top.values.astype(object)
        runs = np.arange(0, len(whole), max(1, 2**62 // max(1, scaled.top.bound**power)))
        totals = (sum(np.add.reduceat(whole**k if k > 1 else whole, runs).tolist()) for k in range(1, power + 1))
        return [Fraction(total, scaled.bottom.values**k) for k, total in enumerate(totals, 1)]
    if len(values) > _FEW:
        return None
    fractions = [Fraction(repr(x)) for x in values.tolist()]
    return [sum((x**k for x in fractions), Fraction(0)) for k in range(1, power + 1)]
