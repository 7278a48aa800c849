"""The one way in: a path, a frame or a dict becomes a relation."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pltr import limits
from pltr.data.reading.options import ReadOptions
from pltr.data.relation import Relation
from pltr.errors import DataError, suggest

_FORMAT_OF_SUFFIX = {".parquet": "parquet", ".pq": "parquet", ".basket": "baskets"} | dict.fromkeys(
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"
)


def locate(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)


def script(path: Path) -> str:
    """A script's text, or enough of it to see that it is too long."""
    with _reading(path), path.open(encoding="utf-8-sig") as file:
        return file.read(limits.SCRIPT_CHARACTERS + 1)


def load(source: Any, options: ReadOptions | None = None) -> Relation:
    if isinstance(source, Relation):
        return source
    from pltr.data.reading import baskets, frames

    options = options or ReadOptions()
    if options.basket is not None and options.item is not None:
        table = load(source, replace(options, basket=None, item=None, text=(options.basket, options.item)))
        return baskets.from_table(table, options.basket, options.item)
    if isinstance(source, str | os.PathLike):
        with _reading(path := Path(source)):
            return _file(path, options)
    return baskets.from_lists(source) if options.format == "baskets" else frames.relation(source)


def _file(path: Path, options: ReadOptions) -> Relation:
    from pltr.data.reading import baskets, cells, delimited, frames, workbooks

    form = options.format or _FORMAT_OF_SUFFIX.get(Path(path.name.lower().removesuffix(".gz")).suffix, "csv")
    if options.sheet is not None and form != "workbook":
        raise DataError(f"{path} is no workbook, so it has no sheets")
    match form:
        case "parquet":
            return frames.parquet(path)
        case "baskets":
            return baskets.from_lines(path, options)
        case "workbook":
            return cells.relation(workbooks.read(path, options), options)
    return delimited.read(path, replace(options, separator="\t") if form == "tsv" else options)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        path.stat()
        yield
    except FileNotFoundError:
        beside = sorted(
            other.name for other in path.parent.glob("*.*") if (other.suffix == ".pltr") == (path.suffix == ".pltr")
        )
        raise DataError(f"there is no file {path}", hint=suggest(path.name, beside, '"')) from None
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
