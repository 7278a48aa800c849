"""The passes over a file. Every cell is read: the first rows only suggest which way to try first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

import polars as pl

from pltr.data.reading.grid import Grid
from pltr.data.reading.options import ReadOptions
from pltr.data.reading.words import encode, own_categories

T = TypeVar("T")

Texts = tuple[Any, pl.Series]
"""A column's codes and its distinct texts."""

_WORTH_A_THREAD = 100_000  # rows
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(\.[0-9]{3})?")


class Numbers(NamedTuple):
    """A column of plain numbers or truth values, where it is blank, and the words in it that mean "missing"."""

    values: pl.Series
    blank: pl.Series
    words: list[str]


class _Guess(NamedTuple):
    """With None for the `words` that mean "missing", the library parses the cells and nothing more is asked of them."""

    kind: type[pl.DataType]
    words: Sequence[str] | None


def read(grid: Grid, options: ReadOptions) -> tuple[dict[int, Numbers], dict[int, Texts]]:
    """Each column by its position. One that belies its first rows is read again, with fewer assumptions."""
    seen = [*map(set, zip_longest(*grid.sample, fillvalue="")), *[set()] * len(grid.layout.names)]
    positions = range(len(grid.layout.names))
    commas = grid.separator != "," or any("," in cell for cells in seen for cell in cells)
    guesses = {k: guess for k in positions if (guess := _guess(grid.layout.names[k], seen[k], commas, options))}
    careful = {k: _Guess(guess.kind, options.missing) for k, guess in guesses.items() if guess.kind != pl.Boolean}
    if careful and not grid.may_have_codes():
        guesses = {k: _Guess(kind, words or None) for k, (kind, words) in guesses.items()}
    try:
        numbers, texts = _one_pass(grid, guesses)
    except pl.exceptions.ComputeError:
        numbers, texts = _one_pass(grid, guesses := careful)
    if again := {k: guess for k, guess in careful.items() if k not in numbers and guess != guesses[k]}:
        numbers |= _one_pass(grid, again, [])[0]
    if left := [k for k in guesses if k not in numbers]:
        texts |= _one_pass(grid, {}, left)[1]
    return numbers, texts


def each(work: Callable[[int], T], positions: Iterable[int], rows: int) -> dict[int, T]:
    if rows < _WORTH_A_THREAD:
        return {k: work(k) for k in positions}
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return {k: job.result() for k, job in [(k, pool.submit(work, k)) for k in positions]}


def _guess(name: str, seen: set[str], commas: bool, options: ReadOptions) -> _Guess | None:
    """`commas` says whether the file may have decimal commas, and so points that group thousands."""
    cells, words = seen - {"", *options.missing}, [x for x in options.missing if x in seen or _REAL.fullmatch(x)]
    if not cells or name in options.text:
        return None
    if not words and {"true", "false"}.issuperset(map(str.lower, cells)):
        return _Guess(pl.Boolean, None)
    if not all(map(_REAL.fullmatch, cells)):
        return None
    if all(map(_INTEGER.fullmatch, cells)):
        return _Guess(pl.Int64, words)
    may_group = commas and options.decimal is None and all(map(_THOUSANDS.fullmatch, cells))
    return None if options.decimal == "," or may_group else _Guess(pl.Float64, words)


def _one_pass(
    grid: Grid, guesses: Mapping[int, _Guess], texts: list[int] | None = None
) -> tuple[dict[int, Numbers], dict[int, Texts]]:
    """By default, every column with no guess is read as texts."""
    texts = [k for k in range(len(grid.layout.names)) if k not in guesses] if texts is None else texts
    kinds: list[Any] = [pl.String] * len(grid.layout.names)
    wanted = [pl.col(str(k)).cast(own_categories()) for k in texts]
    for k, (kind, words) in guesses.items():
        cell = pl.col(str(k))
        if words is None:
            kinds[k] = kind
            wanted.append(cell)
        else:
            facts = cell.is_null(), cell.str.starts_with("0"), *(cell == word for word in words)
            wanted += [cell.cast(kind, strict=False), *(fact.alias(f"{k} {j}") for j, fact in enumerate(facts))]
    table = grid.scan(kinds).select(wanted).collect(engine="streaming").to_dict()
    rows = max(map(len, table.values()), default=0)

    def numbers(k: int) -> Numbers | None:
        values, words = table.pop(str(k)), guesses[k].words
        if values.dtype == pl.Float64 and not (values.abs() < 2.0**53).all():
            return None
        if words is None:
            return Numbers(values, values.is_null(), [])
        blank, zero, *marks = (table.pop(f"{k} {j}") for j in range(2 + len(words)))
        spelt = {word: cells for word, cells in zip(words, marks, strict=True) if cells.any()}
        for cells in spelt.values():
            values = values.set(cells.fill_null(False), None)
        all_read = values.null_count() == sum(int(cells.sum()) for cells in (blank, *spelt.values()))
        coded = zero.any() and (zero & (values >= 1)).any()  # a leading zero marks a code
        return Numbers(values, blank, list(spelt)) if all_read and not coded else None

    found = {k: column for k, column in each(numbers, guesses, rows).items() if column}
    return found, each(lambda k: encode(table.pop(str(k))), texts, rows)
