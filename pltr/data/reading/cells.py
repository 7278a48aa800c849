"""Cells of text to typed columns. Every cell is read: the first rows only suggest which way to try first."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from pltr.data import columns
from pltr.data.domains import Kind
from pltr.data.reading import calendar, numbers
from pltr.data.reading.grid import Grid
from pltr.data.reading.options import ReadOptions
from pltr.data.reading.words import Words, encode, own_categories
from pltr.data.relation import Column, Relation
from pltr.errors import DataError, suggest
from pltr.syntax.spelling import quote

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(\.[0-9]{3})?")


def relation(grid: Grid, options: ReadOptions) -> Relation:
    names = grid.layout.names
    if absent := [name for name in options.text if name not in names]:
        raise DataError(f"there is no column `{absent[0]}`", hint=suggest(absent[0], names))
    plain, texts = _collect(grid, options)
    empty = _empty_rows(plain, texts)
    kept = np.flatnonzero(~empty) if empty.any() else slice(None)
    size = len(empty) - int(empty.sum())

    def place(row: int) -> str:
        return grid.place(int(np.arange(len(empty))[kept][row]))

    notes = list(grid.layout.notes)
    words = {}
    for k, (codes, distinct) in texts.items():
        column = Words(names[k] or f"column{k + 1}", codes[kept], distinct, place)
        words[k] = _without_missing(column, options, notes)
    marks = set().union(*(numbers.decimal_marks(column.texts.head(1000)) for column in words.values()))
    made = {k: _numeric(plain.pop(k)[0], kept) for k in list(plain)}
    marks |= {"."} if any(column.domain.kind is Kind.REAL for column in made.values()) else set()
    made |= {k: _typed(column, marks, grid.separator, options) for k, column in words.items()}
    found = {}
    for k, name in enumerate(names):
        if name or not _is_spare(k, made[k], notes):
            found[name or f"column{k + 1}"] = made[k]
    return Relation(found, size, notes)


def _guess(k: int, grid: Grid, options: ReadOptions) -> type[pl.DataType] | None:
    """The type of a column whose first cells are plain numbers."""
    cells = [row[k] for row in grid.sample if k < len(row) and row[k] not in ("", *options.missing)]
    if not cells or grid.layout.names[k] in options.text or not all(map(_REAL.fullmatch, cells)):
        return None
    if all(map(_INTEGER.fullmatch, cells)):
        return pl.Int64
    doubtful = options.decimal == "," or (options.decimal is None and all(map(_THOUSANDS.fullmatch, cells)))
    return None if doubtful else pl.Float64


def _collect(grid: Grid, options: ReadOptions) -> tuple[dict[int, Any], dict[int, Any]]:
    """The columns of plain numbers, each with where it is blank, and the codes and texts of all the others."""
    guesses = {k: _guess(k, grid, options) for k in range(len(grid.layout.names))}
    wanted = []
    for k, kind in guesses.items():
        cell = pl.col(str(k))
        if kind is None:
            wanted.append(cell.cast(own_categories()))
            continue
        number, missing = cell.cast(kind, strict=False), cell.is_in(["", *options.missing])
        code = cell.str.starts_with("0") & (number >= 1)
        odd = (code if kind is pl.Int64 else code | ~(number.abs() < 2.0**53)).fill_null(
            cell.is_not_null() & number.is_null()
        )
        odd = odd | (number.is_null() & cell.is_not_null())
        wanted += [
            pl.when(~missing).then(number).alias(str(k)),
            (odd & ~missing).alias(f"odd{k}"),
            cell.is_null().alias(f"blank{k}"),
        ]
    frame = grid.cells.select(wanted).collect(engine="streaming")
    plain = {
        k: (frame[str(k)], frame[f"blank{k}"]) for k, kind in guesses.items() if kind and not frame[f"odd{k}"].any()
    }
    texts = {k: encode(frame[str(k)]) for k, kind in guesses.items() if kind is None}
    if again := [k for k in guesses if k not in plain and k not in texts]:
        frame = grid.cells.select(pl.col(str(k)).cast(own_categories()) for k in again).collect(engine="streaming")
        texts |= {k: encode(frame[str(k)]) for k in again}
    return plain, texts


def _empty_rows(plain: dict[int, Any], texts: dict[int, Any]) -> Any:
    blanks: list[Callable[[], Any]] = [blank.to_numpy for _, blank in plain.values()]
    blanks += [lambda c=codes, t=text: np.append(t.str.strip_chars() == "", True)[c] for codes, text in texts.values()]  # type: ignore[misc]
    empty = blanks[0]()
    for blank in blanks[1:]:
        if empty.any():
            empty = empty & blank()
    return empty


def _numeric(values: pl.Series, kept: Any) -> Column:
    known = values.is_not_null().to_numpy()[kept] if values.null_count() else None
    kind = Kind.INTEGER if values.dtype == pl.Int64 else Kind.REAL
    return columns.numeric(values.fill_null(0).to_numpy()[kept], known, kind)


def _without_missing(words: Words, options: ReadOptions, notes: list[str]) -> Words:
    texts = words.texts.str.strip_chars()
    missing = texts.is_in(["", *options.missing])
    if spelt := sorted(set(texts.filter(missing)) - {""}):
        notes.append(f"`{words.name}`: read {' and '.join(quote(text, chr(34)) for text in spelt)} as missing")
    return words.mapped(texts.set(missing, None))


def _typed(words: Words, marks: set[str], separator: str, options: ReadOptions) -> Column:
    folded = words.texts.str.to_lowercase()
    if len(folded) and words.name not in options.text:
        if folded.is_in(["true", "false"]).all():
            return columns.recode(words.codes, (folded == "true").to_numpy(), (False, True), Kind.BOOLEAN)
        if folded.str.contains("[0-9]").any():
            found = numbers.read(words, options.decimal, marks, separator) or calendar.read(words, options.dates)
            if found:
                return found
    if options.case != "keep" and (twins := folded.is_duplicated()).any():
        words = _one_spelling(words, folded, twins, options)
    return columns.discrete(words.codes, words.texts.to_list())


def _one_spelling(words: Words, folded: pl.Series, twins: pl.Series, options: ReadOptions) -> Words:
    """The commonest spelling of each category."""
    times = np.bincount(words.codes[words.codes >= 0], minlength=len(folded))
    table = pl.DataFrame({"text": words.texts, "folded": folded, "times": times})
    usual = table.select(
        pl.col("text").sort_by("times", descending=True, maintain_order=True).first().over("folded")
    ).to_series()
    if options.case is None:
        rare = twins & (usual != words.texts)
        other = quote(usual[int(words.codes[words.rows(rare).argmax()])], '"')
        hint = 'add `with case = "merge"` if they are one category, or `with case = "keep"` if they are two'
        raise words.error(rare, f"{{}} and {other} differ only in letter case", hint)
    return words.mapped(usual)


def _is_spare(k: int, column: Column, notes: list[str]) -> bool:
    """Whether a column with no name is empty, or is the row names that R and pandas write."""
    if column.known is not None and not column.known.any():
        return True
    if k == 0 and len(np.unique(column.values)) == len(column.values):
        notes.append("left out the unnamed first column, which names the rows")
        return True
    return False
