"""What all results share: they show themselves as text, as JSON and in a notebook."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any


class Result:
    """Base of values, verdicts, rule sets and the like. `pltr.report` draws them, and is loaded on first use."""

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        raise NotImplementedError

    def json_text(self, limit: int | None = None) -> Iterator[str]:
        """That object as one line, in pieces. `limit` is for the results that list rules."""
        yield json.dumps(finite(self.to_json()))

    def __repr__(self) -> str:
        return import_module("pltr.report.terminal").as_text(self)

    def _repr_html_(self) -> str:
        return import_module("pltr.report.html.markup").for_notebook(self)


def ascii_json(text: str) -> str:
    """The same JSON, safe in any encoding."""
    return text if text.isascii() else re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)


def finite(data: Any) -> Any:
    """JSON has no NaN and no infinity, so each becomes null."""
    return json.loads(json.dumps(data), parse_constant=lambda _: None)
