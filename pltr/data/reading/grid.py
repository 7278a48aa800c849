"""A table whose cells are still text, and how its header is found."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, tee
from typing import Any, NamedTuple

import polars as pl

from pltr.data.reading.options import ReadOptions
from pltr.errors import DataError

Record = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

SAMPLE = 200
"""How many rows show the layout and suggest the types."""

_VALUE = re.compile(r"[-+]?[\d.,/-]*\d([eE][-+]?\d+)?")


class Layout(NamedTuple):
    """The data start after `skipped` records. A column with no name has the name "" here."""

    names: list[str]
    skipped: int
    notes: list[str]


@dataclass(frozen=True)
class Grid:
    """`scan` gives the cells, given a type for each column. `place` says where a row is, for messages."""

    layout: Layout
    scan: Callable[[Sequence[Any]], pl.LazyFrame]
    sample: list[list[str]]
    place: Callable[[int], str]
    separator: str = ","
    first_line: int = 1
    may_have_codes: Callable[[], bool] = lambda: True
    """False if no cell begins with a zero and another digit."""


def tidy(text: str) -> str:
    """With its accents and spaces as a keyboard types them."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def scan(source: str | bytes, kinds: Sequence[Any], separator: str = ",", skip: int = 0) -> pl.LazyFrame:
    schema = {str(k): kind for k, kind in enumerate(kinds)}
    if source == b"":
        return pl.LazyFrame(schema=schema)
    return pl.scan_csv(source, has_header=False, separator=separator, schema=schema, skip_lines=skip, glob=False)


def from_records(records: Iterable[Record], where: str, options: ReadOptions, separator: str = ",") -> Grid:
    """A grid of any rows, however they were spaced and quoted. `where` is the file and its word for a row."""
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in records)
    filled: Iterator[Record] = (record for record in stripped if any(record[1]) and record[0] > (options.skip or 0))
    if options.footer:
        filled, ahead = tee(filled)
        filled = (record for _, record in zip(islice(ahead, options.footer, None), filled, strict=False))
    sample = list(islice(filled, SAMPLE))
    layout = find_layout(sample, where, options)
    width, numbers = len(layout.names), array("q")
    needed = max((k + 1 for k, name in enumerate(layout.names) if name), default=0)
    writer = csv.writer(clean := io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), lineterminator="\r\n")
    for number, cells in chain(sample[layout.skipped :], filled):
        if len(cells) != width:
            if len(cells) < needed or any(cells[width:]):
                hint = "a cell that holds the separator goes in quotes; `with footer = 1` leaves out a last row"
                raise DataError(
                    f"{where} {number}: the header has {needed} cells, but this has {len(cells)}", hint=hint
                )
            cells = (cells + [""] * width)[:width]
        writer.writerow(cells)
        numbers.append(number)
    clean.seek(0)
    rows = [cells for _, cells in sample[layout.skipped :]]
    return Grid(layout, partial(scan, clean.buffer.read()), rows, lambda row: f"{where} {numbers[row]}", separator)


def find_layout(records: Sequence[Record], where: str, options: ReadOptions) -> Layout:
    """The header is the first row that fills most of the columns in use. Rows above it are a title."""
    if not records:
        raise DataError(f"{where.rpartition(',')[0]} is empty")
    width = Counter(len(cells) for _, cells in records[::-1]).most_common(1)[0][0]
    start = 0 if options.skip is not None else _below_title(records, width)
    number, header = records[start]
    notes = [f"skipped a title of {start} row{'s' * (start > 1)} above the header"] if start else []
    if options.header is False:
        header, skipped = [f"column{k + 1}" for k in range(width)], start
    else:
        skipped = start + 1
        if options.header is None and _looks_like_data(header, records[skipped:]):
            hint = "say `header = false` if there is none, `header = true` if this is it, or `skip` the rows above it"
            raise DataError(f"{where} {number}: this looks like data, not like a header", hint=hint)
        if len(header) == width - 1 and [cells[0] for _, cells in records[skipped:][:3]] == ["1", "2", "3"]:
            header = ["", *header]  # as R's write.table leaves it
    if options.names is not None:
        if len(options.names) != len(header):
            raise DataError(f"{where} {number}: there are {len(header)} columns, but {len(options.names)} `names`")
        header = list(options.names)
    header = list(map(tidy, header))
    if repeated := [name for name, times in Counter(header).items() if name and times > 1]:
        hint = 'rename one, or name all the columns: `with names = ["first", "second", ...]`'
        raise DataError(f"{where} {number}: the column name `{repeated[0]}` is repeated", hint=hint)
    return Layout(header, skipped, notes)


def _below_title(records: Sequence[Record], width: int) -> int:
    used = {k for _, cells in records for k, cell in enumerate(cells) if cell}
    for start, (_, cells) in enumerate(records):
        filled = sum(map(bool, cells))
        unnamed_first = len(used) == len(cells) == 2 and not cells[0]
        if (2 * filled > min(len(used), width) and len(cells) >= max(width - 1, min(width, 2))) or unnamed_first:
            return start + _is_long_title(cells, records[start + 1 :])
    return 0


def _is_long_title(cells: list[str], below: Sequence[Record]) -> bool:
    """Whether a row has fewer cells than the next, and the next has only words above some numbers."""
    if len(below) < 2 or sum(map(bool, cells)) >= sum(map(bool, below[0][1])):
        return False
    return not any(map(_VALUE.fullmatch, below[0][1])) and any(map(_VALUE.fullmatch, below[1][1]))


def _looks_like_data(header: list[str], below: Sequence[Record]) -> bool:
    """Whether there are numbers in a row just where the next row has them."""
    values = [bool(_VALUE.fullmatch(cell)) for cell in header]
    return any(values) and (not below or values == [bool(_VALUE.fullmatch(cell)) for cell in below[0][1]])
