"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pltr.data.reading import grid
from pltr.data.reading.options import ReadOptions
from pltr.errors import DataError, suggest


def read(path: Path, options: ReadOptions) -> grid.Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(str(path))
        name = _sheet(path, book, options.sheet)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise DataError(f"cannot read {path} as a workbook: {error}") from None
    records = ((number, [_text(cell) for cell in row]) for number, row in enumerate(rows, 1))
    return grid.from_records(records, f'{path}, sheet "{name}", row', options)


def _sheet(path: Path, book: Any, wanted: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is None:
        used = [name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).height] or names
        if len(used) > 1:
            hint = f'pick one, as in `with sheet = "{used[0]}"`'
            raise DataError(f"{path} has {len(used)} sheets: {', '.join(used)}", hint=hint)
        return used[0]
    if isinstance(wanted, int) and wanted <= len(names):
        return names[wanted - 1]
    if wanted not in names:
        raise DataError(f"{path} has no sheet {wanted}", hint=suggest(str(wanted), names, '"'))
    return str(wanted)


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)
