"""Baskets from lines of items, from lists, and from long tables of (basket, item)."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from pltr.data.baskets import Baskets
from pltr.data.reading import text
from pltr.data.reading.options import ReadOptions
from pltr.data.reading.words import Words, encode, own_categories
from pltr.data.relation import Relation
from pltr.errors import DataError, suggest

_BATCH = 100_000


def from_lines(path: Path, options: ReadOptions) -> Baskets:
    """One basket a line. An empty line is no basket."""
    lines = islice(text.lines(path, options.encoding), (options.skip or 0) + bool(options.header), None)
    batch = list(islice(lines, _BATCH))
    separator = options.separator or _separator(path, batch[:1000])
    kind, batches = own_categories(), []
    while batch:
        if any('"' in line for line in batch):
            rows = pl.Series(
                list(csv.reader(batch, delimiter=separator, skipinitialspace=True)), dtype=pl.List(pl.String)
            )
        else:
            rows = pl.Series(batch).str.split(separator)
        batches.append(rows.cast(pl.List(kind)))
        batch = list(islice(lines, _BATCH))
    if not batches:
        raise DataError(f"{path} is empty")
    return _from_series(pl.concat(batches))


def _separator(path: Path, lines: list[str]) -> str:
    sample = "".join(lines)
    if present := [mark for mark in ",;\t|" if mark in sample]:
        if len(present) > 1 and min(map(sample.count, present)) * 20 > max(map(sample.count, present)):
            raise DataError(
                f"{path} has several marks that may separate items", hint='name one: `with separator = ";"`'
            )
        return max(present, key=sample.count)
    if " " in sample.replace(" \n", "") and not sample.replace(" ", "").replace("\n", "").isdecimal():
        hint = 'add `with separator = " "` if they do, or `with separator = ","` if they do not'
        raise DataError(f"in {path}, spaces may separate items or belong to their names", hint=hint)
    return " "


def from_lists(baskets: Iterable[Iterable[object]]) -> Baskets:
    lists = [[str(item) for item in basket] for basket in baskets]
    codes, items = encode(pl.Series(list(chain.from_iterable(lists)), dtype=pl.String))
    return Baskets.from_pairs(
        items.to_list(), len(lists), np.repeat(np.arange(len(lists)), list(map(len, lists))), codes
    )


def _from_series(lists: pl.Series) -> Baskets:
    lengths = lists.list.len().to_numpy()
    words = Words("", *encode(lists.filter(lengths > 0).explode()), str)
    stripped = words.texts.str.strip_chars()
    words = words.mapped(stripped.set(stripped == "", None))
    present = words.codes >= 0
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[present]
    rows = np.cumsum(np.diff(rows, prepend=-1) > 0, dtype=np.int32) - 1
    return Baskets.from_pairs(words.texts.to_list(), int(rows.max(initial=-1)) + 1, rows, words.codes[present])


def from_table(table: Relation, basket: str, item: str) -> Baskets:
    """A row with no item still makes its basket."""
    for name in (basket, item):
        if name not in table.schema:
            raise DataError(f"there is no column `{name}`", hint=suggest(name, table.schema))
    owners, things = table.columns[basket], table.columns[item]
    if owners.known is not None:
        raise DataError(f"row {owners.known.argmin() + 1} of the data belongs to no basket: its `{basket}` is missing")
    distinct, rows = np.unique(owners.values, return_inverse=True)
    present = slice(None) if things.known is None else things.known
    if things.domain.discrete:
        items, members = things.domain.categories, things.values[present]
    else:
        items, members = np.unique(things.values[present], return_inverse=True)  # type: ignore[assignment]
    return Baskets.from_pairs(list(map(str, items)), len(distinct), rows[present], members)
