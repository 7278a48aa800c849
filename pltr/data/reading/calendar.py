"""Dates and times in their usual spellings."""

from __future__ import annotations

import polars as pl

from pltr.data.dates import MICROSECONDS
from pltr.data.domains import Kind
from pltr.data.reading.options import DATE_ORDERS
from pltr.data.reading.words import Words
from pltr.data.relation import Column

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: k for k, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_WORD = "|".join(_MONTH)
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    rf"(?<first>[0-9]{{4}}|[0-9]{{1,2}}|{_WORD})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?"
    rf"(?<second>[0-9]{{1,2}}|{_WORD})(?:st|nd|rd|th)?[-/., ] ?(?<third>[0-9]{{4}}|[0-9]{{1,2}})"
    r"(?:(?:T|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<seconds>[0-5][0-9](?:\.[0-9]+)?))? ?(?<half>[ap]m)?"
    r" ?(?:Z|UTC|(?<sign>[-+])(?<hours_off>[0-9]{2}):?(?<minutes_off>[0-9]{2})?)?)?$"
)


def read(words: Words, order: str | None) -> Column | None:
    """The column's dates, or None if it is no column of dates."""
    if not words.texts.str.contains(_DATE).any():
        return None
    parts = words.texts.str.extract_groups(_DATE).struct.unnest()
    days = parts.select(**{each: _days(each, order) for each in DATE_ORDERS})
    if not words.are_all(days.select(pl.any_horizontal(pl.all().is_not_null())).to_series(), "dates"):
        return None
    doubtful = days.select(pl.min_horizontal(pl.all()) != pl.max_horizontal(pl.all())).to_series()
    by_day, by_month = days["dmy"].is_not_null(), days["mdy"].is_not_null()
    in_digits = parts.select(pl.all_horizontal(pl.col("first", "second").str.contains("^[0-9]{1,2}$"))).to_series()
    shown = [
        each for each, only in (("dmy", by_day & ~by_month), ("mdy", by_month & ~by_day)) if (only & in_digits).any()
    ]
    if len(shown) > 1:
        raise words.error(
            by_month & ~by_day & in_digits, "{} has the month first, unlike other dates here", "use one order"
        )
    if not shown and doubtful.any():
        hint = 'say which: `with dates = "dmy"` or `with dates = "mdy"`'
        raise words.error(doubtful, "in {} the day or the month may come first", hint)
    moments = days.select(pl.coalesce(*shown, *(each for each in DATE_ORDERS if each not in shown))).to_series()
    return words.numeric(
        pl.Series(
            (moments.cast(pl.Int64) * MICROSECONDS + parts.select(_time()).to_series()).to_numpy() / MICROSECONDS
        ),
        Kind.DATE,
    )


def _days(order: str, asked: str | None) -> pl.Expr:
    """The date when its three parts are read in one order; null if they cannot be."""
    day, month, year = (pl.col(("first", "second", "third")[order.index(letter)]) for letter in "dmy")
    named = month.str.to_lowercase().replace_strict(_MONTH, default=None, return_dtype=pl.Int32)
    number, short = year.cast(pl.Int32, strict=False), year.str.len_bytes() == 2
    full = pl.when(short).then(number + pl.when(number < 69).then(2000).otherwise(1900)).otherwise(number)
    text = pl.format("{}-{}-{}", full, pl.coalesce(named, month.cast(pl.Int32, strict=False)), day)
    if order == "ymd":
        usual = ~short | (asked == "ymd")
    else:
        like_a_version = (
            short & (pl.col("mark") != "/") & named.is_null() & (day.str.len_bytes() + month.str.len_bytes() < 4)
        )
        usual = named.is_not_null() | (pl.lit(asked in (None, order)) & ~like_a_version)
    return (
        pl.when(usual & (year.str.len_bytes() > 1) & (day.str.len_bytes() < 3))
        .then(text)
        .str.to_date("%Y-%m-%d", strict=False)
    )


def _time() -> pl.Expr:
    """Microseconds since midnight in UTC."""
    hour, minute, hours_off, minutes_off = (
        pl.col(x).cast(pl.Int64).fill_null(0) for x in ("hour", "minute", "hours_off", "minutes_off")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = (hours_off * 60 + minutes_off) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = (pl.col("seconds").cast(pl.Float64).fill_null(0) * 1e6).round().cast(pl.Int64)
    return (hour * 60 + minute - offset) * 60_000_000 + seconds
