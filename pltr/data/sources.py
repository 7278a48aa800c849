"""Relations from files, frames and dicts."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np

from pltr.data import columns
from pltr.data.baskets import Baskets
from pltr.data.domains import Kind
from pltr.data.relation import Relation


def load(source, options: Mapping[str, object] | None = None) -> Relation:
    options = options or {}
    if isinstance(source, Relation):
        return source
    if isinstance(source, str | os.PathLike):
        if options.get("format") == "baskets":
            with open(source) as file:
                lines = [[i for i in line.strip().split(options.get("separator", ",")) if i] for line in file]
            items, members = np.unique([item for line in lines for item in line], return_inverse=True)
            rows = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
            return Baskets.from_pairs(items.tolist(), len(lines), rows, members)
        import polars as pl

        source = pl.read_csv(source, null_values=["?", "NA"], infer_schema_length=None)
    if hasattr(source, "get_columns"):
        source = source.to_dict(as_series=False)
    made = {str(name): _column(values.tolist() if hasattr(values, "tolist") else values) for name, values in source.items()}
    return Relation(made, len(next(iter(made.values())).values))


def _column(values):
    values = [None if value != value else value for value in values]
    types = set(map(type, values)) - {type(None)}
    known = np.array([value is not None for value in values], bool)
    if types == {bool}:
        return columns.boolean(np.array(values, bool), known)
    if types <= {int, float}:
        return columns.numeric([value or 0 for value in values], known, Kind.INTEGER if types == {int} else Kind.REAL)
    categories = sorted(set(values) - {None})
    codes = {category: code for code, category in enumerate(categories)}
    return columns.discrete(np.array([codes.get(value, -1) for value in values]), categories)
