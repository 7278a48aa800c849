"""What all results share: they show themselves as text, as JSON and in a notebook."""

from __future__ import annotations

from importlib import import_module
from typing import Any


class Result:
    """Base of values, verdicts, rule sets and the like. `pltr.report` draws them, and is loaded on first use."""

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return import_module("pltr.report.terminal").as_text(self)

    def _repr_html_(self) -> str | None:
        return import_module("pltr.report.notebook").as_html(self)
