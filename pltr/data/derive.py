"""New attributes from old ones: `order` and `cut`."""

from __future__ import annotations

import numpy as np

from pltr.data.columns import discrete, numeric, recode
from pltr.data.domains import Kind
from pltr.data.relation import Column

__all__ = ["cut", "numeric", "ordered"]


def ordered(column, categories) -> Column:
    return recode(column.values, [categories.index(c) for c in column.domain.categories], categories, Kind.ORDINAL)


def cut(column, edges=None, bins=None, quantiles=None, labels=None) -> Column:
    edges = [float(edge) for edge in edges]
    codes = np.searchsorted(edges, column.values) - 1
    if column.known is not None:
        codes[~column.known] = -1
    return discrete(codes, labels or [f"({a:g}, {b:g}]" for a, b in zip(edges, edges[1:])], Kind.ORDINAL)
