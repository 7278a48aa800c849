"""Cells of text to typed columns."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from pltr.data import columns
from pltr.data.columns import Mask
from pltr.data.domains import NUMERIC, Kind
from pltr.data.reading import calendar, numbers, passes
from pltr.data.reading.grid import Grid, tidy
from pltr.data.reading.options import ReadOptions
from pltr.data.reading.passes import Numbers, Texts
from pltr.data.reading.words import Words
from pltr.data.relation import Column, Relation
from pltr.errors import DataError, suggest
from pltr.syntax.spelling import quote

_DIGIT = re.compile("[0-9]")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def relation(grid: Grid, options: ReadOptions) -> Relation:
    names = grid.layout.names
    if absent := [name for name in options.text if name not in names]:
        raise DataError(f"there is no column `{absent[0]}`", hint=suggest(absent[0], names))
    plain, texts = passes.read(grid, options)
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
    marks = set().union(
        *(numbers.decimal_marks(column.texts.head(1000)) for column in words.values() if _has_digits(column))
    )
    notes += [note for k, column in plain.items() for note in _note(names[k], column.words)]
    made = passes.each(lambda k: _numeric(plain.pop(k).values, kept), list(plain), size)
    marks |= {"."} if any(column.domain.kind is Kind.REAL for column in made.values()) else set()
    made |= {k: _typed(column, marks, grid.separator, options) for k, column in words.items()}
    found = {}
    for k, name in enumerate(names):
        if name or not _is_spare(k, made[k], notes):
            found[name or f"column{k + 1}"] = made[k]
    if options.footer is None:
        _refuse_totals(found, size, place)
    return Relation(found, size, notes)


def _refuse_totals(found: dict[str, Column], size: int, place: Callable[[int], str]) -> None:
    """A last row that is called a total, and has the sum of a column, is probably no object."""
    last = [
        x.domain.categories[x.values[-1]] for x in found.values() if x.domain.discrete and size and x.values[-1] >= 0
    ]
    if any(_TOTAL.fullmatch(str(text)) for text in last):
        for values in (x.known_values for x in found.values() if x.domain.kind in NUMERIC):
            if len(values) > 1 and np.isclose(values[:-1].sum(), values[-1]):
                hint = "leave it out `with footer = 1`, or keep it `with footer = 0`"
                raise DataError(f"{place(size - 1)}: this looks like a row of totals", hint=hint)


def _empty_rows(plain: dict[int, Numbers], texts: dict[int, Texts]) -> Mask:
    blanks = chain(
        (column.blank.to_numpy() for column in plain.values()),
        (np.append(words.str.strip_chars() == "", True)[codes] for codes, words in texts.values()),
    )
    empty = next(blanks)
    while empty.any() and (blank := next(blanks, None)) is not None:
        empty = empty & blank
    return empty


def _numeric(values: pl.Series, kept: Any) -> Column:
    known = values.is_not_null().to_numpy()[kept] if values.null_count() else None
    filled = (values if known is None else values.fill_null(strategy="zero")).to_numpy()[kept]
    if values.dtype == pl.Boolean:
        return columns.boolean(filled, known)
    return columns.numeric(filled, known, Kind.INTEGER if values.dtype == pl.Int64 else Kind.REAL)


def _note(name: str, spelt: list[str]) -> list[str]:
    listed = " and ".join(quote(text, '"') for text in spelt)
    return [f"`{name}`: read {listed} as missing"] if spelt else []


def _without_missing(words: Words, options: ReadOptions, notes: list[str]) -> Words:
    written = words.texts.to_list()
    texts = _normalised(list(map(str.strip, written)), tidy)
    absent = {"", *options.missing}.intersection(texts)
    notes += _note(words.name, sorted(absent - {""}))
    kept = [None if text in absent else text for text in texts] if absent else texts
    return words if kept == written else words.mapped(pl.Series(kept, dtype=pl.String))


def _normalised(texts: list[str], normalise: Callable[[str], str]) -> list[str]:
    return texts if all(map(str.isascii, texts)) else list(map(normalise, texts))


def _typed(words: Words, marks: set[str], separator: str, options: ReadOptions) -> Column:
    texts = words.texts.to_list()
    folded = list(map(str.lower, _normalised(texts, partial(unicodedata.normalize, "NFKC"))))
    if texts and words.name not in options.text:
        if {"true", "false"}.issuperset(folded):
            return columns.recode(words.codes, [text == "true" for text in folded], (False, True), Kind.BOOLEAN)
        if _has_digits(words) and (
            found := numbers.read(words, options.decimal, marks, separator) or calendar.read(words, options.dates)
        ):
            return found
    if options.case != "keep" and folded != texts and len(set(folded)) < len(folded):
        texts = (words := _one_spelling(words, pl.Series(folded), options)).texts.to_list()
    return columns.discrete(words.codes, texts)


def _has_digits(words: Words) -> bool:
    return any(map(_DIGIT.search, words.texts))


def _one_spelling(words: Words, folded: pl.Series, options: ReadOptions) -> Words:
    """The commonest spelling of each category."""
    times = np.bincount(words.codes[words.codes >= 0], minlength=len(folded))
    table = pl.DataFrame({"text": words.texts, "folded": folded, "times": times})
    usual = table.select(
        pl.col("text").sort_by("times", descending=True, maintain_order=True).first().over("folded")
    ).to_series()
    if options.case is None:
        rare = usual != words.texts
        other = quote(usual[int(words.codes[words.rows(rare).argmax()])], '"')
        hint = 'add `with case = "merge"` if they are one category, or `with case = "keep"` if they are two'
        raise words.error(rare, f"{{}} and {other} differ only in letter case", hint)
    return words.mapped(usual)


def _is_spare(k: int, column: Column, notes: list[str]) -> bool:
    """Whether a column with no name is empty, or is the row numbers that R and pandas write."""
    if column.known is not None and not column.known.any():
        return True
    if k == 0 and column.domain.kind is Kind.INTEGER and len(np.unique(column.values)) == len(column.values):
        notes.append("left out the unnamed first column, which numbers the rows")
        return True
    return False
