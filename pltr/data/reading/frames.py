"""Tables that already have types: Polars, pandas, Arrow, Parquet and dicts. The caller's table is never shared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pltr.data import columns
from pltr.data.dates import MICROSECONDS
from pltr.data.domains import Kind
from pltr.data.reading.words import encode
from pltr.data.relation import Column, Relation
from pltr.errors import DataError


def parquet(path: Path) -> Relation:
    try:
        return relation(pl.read_parquet(path, glob=False))
    except pl.exceptions.PolarsError as error:
        raise DataError(f"cannot read {path} as Parquet: {error}") from None


def relation(table: Any) -> Relation:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        pairs: list[tuple[Any, Any]] = [(series.name, series) for series in table.get_columns()]
    elif hasattr(table, "column_names"):
        pairs = list(zip(table.column_names, table.columns, strict=True))
    elif isinstance(table, Mapping) or (hasattr(table, "iloc") and hasattr(table, "columns")):
        pairs = list(table.items())
    else:
        hint = "give a path, a pandas, Polars or Arrow table, or a dict of columns"
        raise DataError(f"a {type(table).__name__} is not a table", hint=hint)
    if repeated := [name for name, times in Counter(str(name) for name, _ in pairs).items() if times > 1]:
        raise DataError(f"the column name `{repeated[0]}` is repeated")
    made = {str(name): _column(str(name), values) for name, values in pairs}
    if len(sizes := {len(column.values): name for name, column in made.items()}) > 1:
        raise DataError("the columns differ in length: " + ", ".join(f"`{name}` has {n}" for n, name in sizes.items()))
    return Relation(made, next(iter(sizes), 0))


def _column(name: str, values: Any) -> Column:
    if hasattr(values, "combine_chunks"):
        values = values.combine_chunks()
    if hasattr(values, "dictionary"):  # Arrow
        return _categories(values.indices.fill_null(-1).to_numpy(), values.dictionary.to_pylist(), values.type.ordered)
    if getattr(getattr(values, "dtype", None), "name", "") == "category":  # pandas
        values = getattr(values, "array", values)
        return _categories(values.codes, values.categories.tolist(), values.ordered)
    try:
        return _typed(name, _series(values))
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DataError(f"column `{name}` cannot be read: {cause}", hint="give it values of one kind") from None


def _categories(codes: Any, categories: list[Any], ordered: bool) -> Column:
    if categories and all(isinstance(category, bool) for category in categories):
        return columns.recode(codes, categories, (False, True), Kind.BOOLEAN)
    return columns.discrete(np.array(codes), list(map(str, categories)), Kind.ORDINAL if ordered else Kind.CATEGORY)


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise TypeError("it is not a list of values")
    if hasattr(values, "isna"):  # pandas
        if getattr(values.dtype, "tz", None):
            values = values.dt.tz_convert(None)
        if getattr(values.dtype, "storage", None) == "pyarrow":
            return pl.Series(values.array.__arrow_array__())
        native = isinstance(values.dtype, np.dtype) and values.dtype != object
        values = values.to_numpy() if native else values.to_numpy(object, na_value=None)
    if isinstance(values, np.ndarray) and values.dtype != object:
        return pl.Series(values.astype("M8[us]") if values.dtype.kind == "M" else values.copy())
    if hasattr(values, "__arrow_c_array__"):
        return pl.Series(values)
    items = [None if x is None or x != x else x.item() if isinstance(x, np.generic) else x for x in values]
    kinds = set(map(type, items)) - {type(None)}
    if len(kinds) > 1 and kinds != {int, float}:
        raise TypeError(f"it mixes {' and '.join(sorted(kind.__name__ for kind in kinds))}")
    return pl.Series(items, dtype=pl.Float64 if float in kinds else None)


def _typed(name: str, series: pl.Series) -> Column:
    kind = series.dtype
    known = series.is_not_null().to_numpy() if series.null_count() else None
    if isinstance(kind, pl.Enum):
        return _categories(series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(), list(kind.categories), True)
    if kind in (pl.String, pl.Categorical, pl.Null):
        codes, texts = encode(series.cast(pl.String))
        return columns.discrete(codes, texts.to_list())
    if kind == pl.Boolean:
        return columns.boolean(series.fill_null(False).to_numpy(), known)
    if kind.is_integer():
        return columns.numeric(series.cast(pl.Int64).fill_null(0).to_numpy(writable=True), known, Kind.INTEGER)
    if kind in (pl.Date, pl.Datetime):
        return columns.numeric(series.dt.epoch("us").fill_null(0).to_numpy() / MICROSECONDS, known, Kind.DATE)
    if kind == pl.Duration:
        return columns.numeric(series.dt.total_microseconds().fill_null(0).to_numpy() / MICROSECONDS, known, Kind.REAL)
    if not kind.is_numeric():
        raise TypeError(f"its type is {kind}")
    values = (series if kind == pl.Float64 else series.cast(pl.String).cast(pl.Float64)).to_numpy(writable=True)
    if (infinite := np.isinf(values)).any():
        raise DataError(
            f"column `{name}` is infinite in row {infinite.argmax() + 1}", hint="make it missing, or finite"
        )
    return columns.numeric(values, known, Kind.REAL)
