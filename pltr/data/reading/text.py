"""The lines of a text file."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from pathlib import Path

from pltr.errors import DataError

_ENCODING_HINT = 'name its encoding, as in `with encoding = "cp1252"` (or "utf-16" for Excel\'s "Unicode text")'


def lines(path: Path, encoding: str | None) -> Iterator[str]:
    opener = gzip.open if is_compressed(path) else open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line or not (line.isascii() or _is_text(line)):
                    raise DataError(
                        f"{path}, line {number}: this is not {encoding or 'UTF-8'} text", hint=_ENCODING_HINT
                    )
                yield line.removeprefix("\ufeff")
    except LookupError:
        raise DataError(f'there is no encoding "{encoding}"', hint=_ENCODING_HINT) from None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _is_text(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True
