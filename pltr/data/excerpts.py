"""Relations made of another's rows. Each of their columns is made when it is first needed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pltr.data.cards import Card
from pltr.data.domains import Category
from pltr.data.relation import Column, Relation


class Excerpt(Relation):
    """Some rows, in any order."""

    def __init__(self, whole: Relation, rows: Any) -> None:
        size = len(range(whole.size)[rows] if isinstance(rows, slice) else rows)
        super().__init__(_Taken(whole.columns, rows), size)
        self.schema = whole.schema


class Window(Excerpt):
    """The rows of some words of a card. It shares the cards of the whole."""

    def __init__(self, whole: Relation, start: int, stop: int) -> None:
        self.whole, self.words, self.rows = whole, slice(start, stop), slice(64 * start, 64 * stop)
        super().__init__(whole, self.rows)

    def card(self, attribute: str, categories: frozenset[Category]) -> Card:
        return self.whole.card(attribute, categories)[self.words]

    def x_card(self, attribute: str) -> Card | None:
        return None if (card := self.whole.x_card(attribute)) is None else card[self.words]


class _Taken(dict[str, Column]):
    def __init__(self, columns: Mapping[str, Column], rows: Any) -> None:
        self.columns, self.rows = columns, rows

    def __missing__(self, name: str) -> Column:
        self[name] = self.columns[name].take(self.rows)
        return self[name]
