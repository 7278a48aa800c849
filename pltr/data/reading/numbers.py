"""Numbers as they are written around the world."""

from __future__ import annotations

import polars as pl

from pltr.data.domains import Kind
from pltr.data.reading.words import Words
from pltr.data.relation import Column

_SPACES = "' \u00a0\u202f\u2009’"
_CODE = r"^0\d+$|^0\d+[.,]\d+$|^[-+]?\d{19,}$"


def _pattern(decimal: str) -> str:
    groups = _SPACES + ("," if decimal == "." else ".")
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"


def _readings(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Which texts are numbers with a decimal point, and which with a decimal comma."""
    return texts.str.contains(_pattern(".")), texts.str.contains(_pattern(","))


def decimal_marks(texts: pl.Series) -> set[str]:
    """The marks that a column of numbers surely uses."""
    point, comma = _readings(texts)
    if not (point | comma).all():
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def read(words: Words, decimal: str | None, elsewhere: set[str], separator: str) -> Column | None:
    """The column's numbers, or None if it is no column of numbers. `elsewhere` has the other columns' marks."""
    texts = words.texts
    point, comma = _readings(texts)
    undefined = texts.str.to_lowercase() == "nan"
    if not (point | comma).any() or texts.str.contains(_CODE).any():
        return None
    if not words.are_all(point | comma | undefined, "numbers"):
        return None
    mark = decimal or _mark(words, point, comma, elsewhere, separator)
    if (misfit := ~(undefined | (point if mark == "." else comma))).any():
        raise words.error(misfit, f"{{}} does not have the decimal mark `{mark}`", "use one mark in a column")
    plain = texts.str.replace_all(f"[{_SPACES}{',' if mark == '.' else '.'}]", "").str.replace_many(
        [",", "−"], [".", "-"]
    )
    whole = plain.cast(pl.Int64, strict=False)
    if (whole.is_not_null() | undefined).all():
        return words.numeric(whole, Kind.INTEGER)
    values = plain.cast(pl.Float64).fill_nan(None)
    if (huge := values.is_infinite().fill_null(False)).any():
        raise words.error(huge, "{} is too large a number", "mend it")
    return words.numeric(values, Kind.REAL)


def _mark(words: Words, point: pl.Series, comma: pl.Series, elsewhere: set[str], separator: str) -> str:
    if (point != comma).any():
        return "." if (point & ~comma).sum() >= (comma & ~point).sum() else ","
    doubtful = words.texts.str.contains("[.,]" if separator == ";" or "," in elsewhere else ",")
    if len(elsewhere) == 1 and (separator != "," or ("," in elsewhere and not words.texts.str.contains(r"\.").any())):
        return next(iter(elsewhere))
    if doubtful.any():
        hint = 'name the decimal mark: `with decimal = ","` or `with decimal = "."`'
        raise words.error(doubtful, "the mark in {} may be a decimal mark or may group thousands", hint)
    return "."
