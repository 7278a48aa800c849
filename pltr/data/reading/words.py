"""One column of a file as its distinct texts, so that each is examined once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pltr.data import columns
from pltr.data.domains import Kind
from pltr.data.relation import Column
from pltr.errors import DataError
from pltr.syntax.spelling import quote


def encode(texts: pl.Series) -> tuple[NDArray[Any], pl.Series]:
    """The position of each row's text among the distinct texts, or -1 for none; and those texts, in order.

    The series holds strings, or has `own_categories`.
    """
    if not isinstance(kind := texts.dtype, pl.Categorical):
        texts = texts.cast(kind := own_categories())
    columns.check_categories(len(distinct := kind.categories.to_series()))
    codes, order = texts.to_physical(), distinct.arg_sort().to_numpy()
    positions = np.full(len(order) + 1, -1, columns.code_type(len(order)))
    positions[order] = np.arange(len(order))
    filled = codes.fill_null(len(order)) if codes.null_count() else codes
    return positions[filled.to_numpy()], distinct[order]


def own_categories() -> pl.Categorical:
    return pl.Categorical(pl.Categories.random())


@dataclass(frozen=True)
class Words:
    """Row i holds `texts[codes[i]]`, or nothing if its code is -1."""

    name: str
    codes: NDArray[Any]
    texts: pl.Series
    place: Callable[[int], str]

    def mapped(self, texts: pl.Series) -> Words:
        """Each text replaced by another, or by null."""
        if texts.equals(self.texts):
            return self
        positions, distinct = encode(texts)
        return Words(self.name, np.append(positions, np.int8(-1))[self.codes], distinct, self.place)

    def rows(self, marked: pl.Series) -> NDArray[np.bool_]:
        """The rows that hold one of the marked texts."""
        return np.append(marked.to_numpy(), False)[self.codes]

    def numeric(self, values: pl.Series, kind: Kind) -> Column:
        """The column in which each text stands for one of the values."""
        return columns.numeric(
            np.append(values.fill_null(0).to_numpy(), 0)[self.codes], self.rows(values.is_not_null()), kind
        )

    def error(self, marked: pl.Series, cause: str, hint: str) -> DataError:
        """An error at the first row with a marked text. `{}` in the cause and the hint stands for that text."""
        row = int(self.rows(marked).argmax())
        shown = quote(self.texts[int(self.codes[row])][:60], '"')
        message = f"{self.place(row)}, column `{self.name}`: {cause.replace('{}', shown)}"
        return DataError(message, hint=hint.replace("{}", shown))

    def are_all(self, fitting: pl.Series, what: str) -> bool:
        """Whether all the texts fit a kind. It is an error if all but a stray few do."""
        if fitting.all() or not fitting.any():
            return bool(fitting.any())
        strays = len(fitting) - int(fitting.sum())
        if strays <= min(3, len(fitting) // 2) or self.rows(~fitting).sum() * 10 < self.rows(fitting).sum():
            name = quote(self.name, '"')
            hint = f'mend it, or add `with missing = ["?", "NA", {{}}]`, or `with text = [{name}]` to read categories'
            raise self.error(~fitting, f"{{}} stands among {what}", hint)
        return False
