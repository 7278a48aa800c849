"""The passes over a file. Every cell is read: the first rows only suggest which way to try first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import polars as pl

from pltr.data.reading.grid import Grid
from pltr.data.reading.options import ReadOptions
from pltr.data.reading.words import encode, own_categories

T = TypeVar("T")

Texts = tuple[Any, pl.Series]
"""A column's codes and its distinct texts."""

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(\.[0-9]{3})?")


class Numbers(NamedTuple):
    """A column of plain numbers, where it is blank, and the words in it that mean "missing"."""

    values: pl.Series
    blank: pl.Series
    words: list[str]


class _Guess(NamedTuple):
    kind: type[pl.DataType]
    words: Sequence[str]


def read(grid: Grid, options: ReadOptions) -> tuple[dict[int, Numbers], dict[int, Texts]]:
    """Each column by its position. One that belies its first rows is read again, with fewer assumptions."""
    positions = range(len(grid.layout.names))
    guesses = {k: guess for k in positions if (guess := _guess(k, grid, options))}
    numbers, texts = _one_pass(grid, guesses, [k for k in positions if k not in guesses])
    if again := {k: _Guess(guess.kind, options.missing) for k, guess in guesses.items() if k not in numbers}:
        numbers |= _one_pass(grid, again, [])[0]
    if left := [k for k in again if k not in numbers]:
        texts |= _one_pass(grid, {}, left)[1]
    return numbers, texts


def each(work: Callable[[int], T], positions: Iterable[int]) -> dict[int, T]:
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return {k: job.result() for k, job in [(k, pool.submit(work, k)) for k in positions]}


def _guess(k: int, grid: Grid, options: ReadOptions) -> _Guess | None:
    seen = {row[k] for row in grid.sample if k < len(row)}
    cells, words = seen - {"", *options.missing}, [x for x in options.missing if x in seen or _REAL.fullmatch(x)]
    if not cells or grid.layout.names[k] in options.text or not all(map(_REAL.fullmatch, cells)):
        return None
    if all(map(_INTEGER.fullmatch, cells)):
        return _Guess(pl.Int64, words)
    may_group = options.decimal is None and all(map(_THOUSANDS.fullmatch, cells)) and _may_have_decimal_commas(grid)
    return None if options.decimal == "," or may_group else _Guess(pl.Float64, words)


def _may_have_decimal_commas(grid: Grid) -> bool:
    return grid.separator != "," or any("," in cell for row in grid.sample for cell in row)


def _one_pass(
    grid: Grid, guesses: Mapping[int, _Guess], texts: list[int]
) -> tuple[dict[int, Numbers], dict[int, Texts]]:
    wanted = [pl.col(str(k)) for k in texts]
    for k, (kind, words) in guesses.items():
        cell = pl.col(str(k))
        facts = cell.cast(kind, strict=False), cell.is_null(), cell.str.starts_with("0"), *(cell == x for x in words)
        wanted += [fact.alias(f"{k} {j}") for j, fact in enumerate(facts)]
    kinds = [own_categories() if k in texts else pl.String for k in range(len(grid.layout.names))]
    table = grid.scan(kinds).select(wanted).collect(engine="streaming").to_dict()

    def numbers(k: int) -> Numbers | None:
        values, blank, zero, *marks = (table.pop(f"{k} {j}") for j in range(3 + len(guesses[k].words)))
        spelt = {word: cells for word, cells in zip(guesses[k].words, marks, strict=True) if cells.any()}
        for cells in spelt.values():
            values = values.set(cells.fill_null(False), None)
        all_read = values.null_count() == sum(int(cells.sum()) for cells in (blank, *spelt.values()))
        exact = values.dtype == pl.Int64 or (values.abs() < 2.0**53).all()
        coded = zero.any() and (zero & (values >= 1)).any()  # a leading zero marks a code
        return Numbers(values, blank, list(spelt)) if all_read and exact and not coded else None

    found = {k: column for k, column in each(numbers, guesses).items() if column}
    return found, each(lambda k: encode(table.pop(str(k))), texts)
