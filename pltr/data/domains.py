"""Domains of attributes and types of relations (PLTR, Definition 1)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

Category = str | bool


class Kind(StrEnum):
    BOOLEAN = "bool"
    INTEGER = "int"
    REAL = "real"
    CATEGORY = "category"
    ORDINAL = "ordinal"
    DATE = "date"

    @property
    def plural(self) -> str:
        """What an attribute of this kind holds, for messages."""
        words = {"bool": "true or false", "category": "categories", "ordinal": "ordered categories", "date": "dates"}
        return words.get(self, "numbers")


DISCRETE = frozenset({Kind.BOOLEAN, Kind.CATEGORY, Kind.ORDINAL})
NUMERIC = frozenset({Kind.INTEGER, Kind.REAL})


@dataclass(frozen=True)
class Domain:
    """The values that an attribute can take. It is `optional` if the value may be missing."""

    kind: Kind
    categories: tuple[Category, ...] = ()
    optional: bool = False

    @staticmethod
    def boolean(optional: bool = False) -> Domain:
        return Domain(Kind.BOOLEAN, (False, True), optional)

    @property
    def discrete(self) -> bool:
        return self.kind in DISCRETE

    @cached_property
    def codes(self) -> dict[Category, int]:
        """The position of each category."""
        return {category: code for code, category in enumerate(self.categories)}


Schema = Mapping[str, Domain]
"""The type of a relation or of a term: its attributes, in order, with their domains."""
