"""Any picture as bytes or as a file. Matplotlib draws it, with no window and no system program."""

from __future__ import annotations

import io
import os
import warnings
from pathlib import Path
from typing import Any

from pltr.errors import DataError, suggest
from pltr.report.files import write_atomically

FORMATS = "svg", "png", "pdf", "dot"
_STYLE: Any = {
    "text.parse_math": False, "svg.hashsalt": "pltr", "svg.fonttype": "none", "font.size": 9, "axes.spines.top": False,
    "axes.spines.right": False, "legend.frameon": False, "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
}  # fmt: skip


def render(subject: Any, format: str) -> bytes:
    import matplotlib

    from pltr.report import graphs, plots

    diagram = getattr(subject, "diagram", None)
    if format not in (known := FORMATS if diagram else FORMATS[:-1]):
        raise DataError(f'this cannot be drawn as "{format}"', hint=suggest(format, known, '"'))
    if diagram and format == "dot":
        return graphs.dot(diagram).encode()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a browser shows an SVG in its own fonts
        figure = graphs.figure(diagram) if diagram else plots.figure(subject)
        figure.savefig(
            image := io.BytesIO(),
            format=format,
            dpi=144,
            bbox_inches="tight",
            metadata={"Date": None} if format == "svg" else None,
        )
    return image.getvalue()


def save(subject: Any, path: str | os.PathLike[str]) -> None:
    write_atomically(path, render(subject, Path(path).suffix.lower().removeprefix(".")))
