"""A logic engine for association rules: evaluate, check and mine formulas on tables."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pltr.errors import DataError, LimitError, MeaningError, ParseError, PltrError

if TYPE_CHECKING:
    from pltr.cosymmetric.planted import planted
    from pltr.model import Model
    from pltr.proof.verdicts import Verdict
    from pltr.report.html.page import write_report
    from pltr.report.saved import load_rules
    from pltr.search.results.rules import Rules
    from pltr.semantics.values import Value
    from pltr.shell.magic import load_ipython_extension
    from pltr.syntax.layout import format_script
    from pltr.syntax.parser import parse
    from pltr.syntax.printer import show

__version__ = "0.1.0"

__all__ = [
    "DataError", "LimitError", "MeaningError", "Model", "ParseError", "PltrError", "Rules", "Value", "Verdict",
    "format_script", "load_ipython_extension", "load_rules", "parse", "planted", "show", "write_report",
]  # fmt: skip

_HOMES = {
    "Model": "model",
    "Rules": "search.results.rules",
    "Value": "semantics.values",
    "Verdict": "proof.verdicts",
    "format_script": "syntax.layout",
    "load_ipython_extension": "shell.magic",
    "load_rules": "report.saved",
    "parse": "syntax.parser",
    "planted": "cosymmetric.planted",
    "show": "syntax.printer",
    "write_report": "report.html.page",
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that a command loads only the libraries that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'pltr' has no attribute '{name}'")
    return getattr(import_module(f"pltr.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
