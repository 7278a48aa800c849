"""Writing a file so that it is either whole or as it was."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO

from pltr.errors import DataError


def write_atomically(path: str | os.PathLike[str], content: bytes | Callable[[IO[bytes]], object]) -> None:
    target = Path(path).resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.draft"
    try:
        if target.exists() and not target.is_file():
            raise DataError(f"cannot write {path}: it is not a regular file")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            _ = file.write(content) if isinstance(content, bytes) else content(file)
        draft.replace(target)
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()
