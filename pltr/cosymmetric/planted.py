"""Tables with planted effects, to see what a way of mining finds and what it makes up."""

from __future__ import annotations

import string
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pltr.data import cards
from pltr.data.reading.sources import load
from pltr.errors import MeaningError, suggest
from pltr.semantics.resolve.conditions import resolve_condition
from pltr.semantics.scope import Scope
from pltr.syntax.parser import parse_expression

NOISES: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "normal": lambda random, rows: random.normal(size=rows),
    "skewed": lambda random, rows: (random.lognormal(size=rows) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1)),
    "heavy": lambda random, rows: random.standard_t(3, rows) / np.sqrt(3),
}
"""Each has mean 0 and variance 1."""


def planted(
    rows: int,
    effects: Mapping[str, float] | None = None,
    *,
    attributes: int = 4,
    categories: int = 3,
    noise: str = "normal",
    seed: int = 0,
) -> dict[str, Any]:
    """Columns `g1`, `g2`, ... of equally likely categories "a", "b", ..., and a column `y` of noise.

    `effects` maps conditions, such as `g1 = "a" and g2 = "b"`, to what is added to `y` where they hold.
    """
    if noise not in NOISES:
        raise MeaningError(f'there is no noise "{noise}"', hint=suggest(noise, NOISES, '"'))
    if rows < 0 or attributes < 1 or not 1 <= categories <= len(string.ascii_lowercase):
        raise MeaningError("a planted table needs 0 or more rows, 1 or more attributes, and 1 to 26 categories")
    random, letters = np.random.default_rng(seed), np.array(list(string.ascii_lowercase))
    table = {f"g{k + 1}": letters[random.integers(categories, size=rows)] for k in range(attributes)}
    y = NOISES[noise](random, rows)
    if effects:
        scope = Scope().with_relation("R", load(table))
        for text, effect in effects.items():
            condition = resolve_condition(parse_expression(text), scope.schemas["R"], scope)
            y = y + effect * cards.unpack(scope.database.cards(condition, "R").sure, rows)
    return table | {"y": y}
