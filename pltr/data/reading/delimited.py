"""CSV files and their kin. Polars reads a regular file in place; any other is tidied row by row first."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from pltr.data.reading import cells, grid, text
from pltr.data.reading.grid import Grid, Record
from pltr.data.reading.options import ReadOptions
from pltr.data.relation import Relation
from pltr.errors import DataError

_SEPARATORS = ",;\t|"
_SMALL = 100_000  # bytes that take no time to tidy
_BLOCK = 2**18


def read(path: Path, options: ReadOptions) -> Relation:
    head = list(islice(text.lines(path, options.encoding), (options.skip or 0) + grid.SAMPLE))
    separator = options.separator or _sniff([line for line in head[options.skip or 0 :] if line.strip()])
    with suppress(DataError, pl.exceptions.PolarsError):  # the other way says what is wrong, and where
        if (regular := _in_place(path, head, separator, options)) is not None:
            relation = cells.relation(regular, options)
            if _no_row_is_short(path, regular, relation):
                return relation
    where = f"{path}, line"
    records = _records(text.lines(path, options.encoding), separator, where)
    return cells.relation(grid.from_records(records, where, options, separator), options)


def _sniff(lines: list[str]) -> str:
    sample = "".join(lines[:40])
    present = [mark for mark in _SEPARATORS if mark in re.sub(r'"[^"]*"', "", sample)]
    if present == [","] and "," not in lines[0] and all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", x) for x in lines[1:]):
        return ";"  # one column, with decimal commas
    if len(present) < 2:
        return (present or [","])[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or max(present, key=sample.count)


def _records(lines: Iterable[str], separator: str, where: str) -> Iterator[Record]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader, number = csv.reader(watched(), delimiter=separator, skipinitialspace=True), 1
    csv.field_size_limit(2**31 - 1)
    for row in reader:
        if ended:
            raise DataError(f"{where} {number}: a quote opens here and never closes")
        yield number, row
        number = reader.line_num + 1


def _in_place(path: Path, head: list[str], separator: str, options: ReadOptions) -> Grid | None:
    if (
        options.encoding
        or options.footer
        or text.is_compressed(path)
        or path.stat().st_size < _SMALL
        or separator not in _SEPARATORS
    ):
        return None
    with path.open("rb") as file:
        if re.search(rb'\r[^\n]|[,;\t|] +"|" +[,;\t|]', file.read(_BLOCK)):
            return None
    records = [(number, [cell.strip() for cell in row]) for number, row in _records(head, separator, "")]
    records = [record for record in records if any(record[1]) and record[0] > (options.skip or 0)]
    layout = grid.find_layout(records, "", options)
    if not (body := records[layout.skipped :]):
        return None
    rows = partial(grid.scan, str(path.absolute()), separator=separator, skip=body[0][0] - 1)
    return Grid(layout, rows, [row for _, row in body], str, separator, body[0][0], partial(_has_code, path, separator))


def _has_code(path: Path, separator: str) -> bool:
    """Whether a zero and another digit follow a separator, a line end, a space or a quote."""
    with path.open("rb") as file:
        tail = b""
        while len(block := tail + file.read(_BLOCK)) > len(tail):
            data, tail = np.frombuffer(block, np.uint8), block[-2:]
            starts = (data[:-2] <= ord('"')) | (data[:-2] == ord(separator))
            if (starts & (data[1:-1] == ord("0")) & (data[2:] - ord("0") < 10)).any():
                return True
    return False


def _no_row_is_short(path: Path, table: Grid, relation: Relation) -> bool:
    """Polars refuses a long row, but fills a short one with empty cells. Then the file has too few separators."""
    if not list(relation.schema.values())[-1].optional:
        return True
    found, quoted = 0, False
    with path.open("rb") as file:
        for _ in range(table.first_line - 1):
            file.readline()
        while block := file.read(_BLOCK):
            marks = (data := np.frombuffer(block, np.uint8)) == ord(table.separator)
            if quoted or b'"' in block:
                inside = np.logical_xor.accumulate(data == ord('"')) ^ quoted
                marks, quoted = marks & ~inside, inside[-1]
            found += int(np.count_nonzero(marks))
    return bool(found == (len(table.layout.names) - 1) * relation.size)
