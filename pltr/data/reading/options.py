"""The options of `load`."""

from __future__ import annotations

from dataclasses import dataclass

from pltr.errors import DataError

FORMATS = "csv", "tsv", "parquet", "workbook", "baskets"
DATE_ORDERS = "dmy", "mdy", "ymd"


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the file. `docs/data.md` explains each option."""

    format: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None
    case: str | None = None
    missing: tuple[str, ...] = ("?", "NA")
    text: tuple[str, ...] = ()
    names: tuple[str, ...] | None = None
    header: bool | None = None
    skip: int | None = None
    footer: int | None = None
    sheet: str | int | None = None
    basket: str | None = None
    item: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise DataError("a separator is one character, and no quote or line end", hint='a tab is "\\t"')
        if (self.basket is None) != (self.item is None):
            raise DataError("a long table of baskets needs both `basket` and `item`, the names of its two columns")
