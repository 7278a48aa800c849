"""The options `known` and `only`, apart from closed and maximal itemsets."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from pltr.search.results.found import Found
from pltr.search.runner import Runner
from pltr.search.task import Task

_MODULES = {"prime": "prime", "improving": "general", "distinct": "general"}


def _module(name: str) -> Any:
    """Loaded on demand, because some need the solver."""
    return import_module(f"{__package__}.{name}")


def validate(task: Task) -> None:
    if task.options.known:
        _module("known").resolve(task)
    if task.options.only in _MODULES:
        _module(_MODULES[task.options.only]).validate(task)


def reduce(task: Task, found: Found, runner: Runner) -> tuple[Found, Found | None]:
    """The rules that are kept and, if some are `known`, their consequences."""
    only, explained = task.options.only, None
    if only in _MODULES and len(found):
        found = found.take(getattr(_module(_MODULES[only]), only)(task, found, runner))
    if task.options.known:
        found, explained = _module("known").split(task, found)
    return found, explained
