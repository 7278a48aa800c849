"""What each kind of result shows, as blocks that the terminal and the page both lay out."""

from __future__ import annotations

from importlib import import_module

from pltr.report.blocks import Block
from pltr.result import Result

_VIEWS = {"Value": "values", "Rules": "rules", "Explanation": "rules", "Description": "tables"}
_VIEWS |= dict.fromkeys(("Verdict", "Classification", "Simplification", "Laws"), "proofs")
_VIEWS |= dict.fromkeys(("Order", "Lattice", "Curve"), "orders")


def blocks(result: Result, limit: int | None = None) -> list[Block]:
    """A view is the function named after its result's class, and is imported only when there is one to show."""
    kind = type(result).__name__
    view = getattr(import_module(f"{__name__}.{_VIEWS[kind]}"), kind.lower())
    return list(view(result, limit) if kind == "Rules" else view(result))
