"""What orders and lattices are drawn from."""

from __future__ import annotations

import os
from importlib import import_module
from typing import NamedTuple

from pltr.result import Result

COVER, CYCLE, MISSING = "cover", "cycle", "missing"


class Edge(NamedTuple):
    """From the higher node to the lower, by their positions."""

    above: int
    below: int
    label: str = ""
    style: str = COVER


class Diagram(NamedTuple):
    title: str
    nodes: list[str]
    edges: list[Edge]
    legend: str = ""


class Drawable(Result):
    """A result with a picture."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as SVG, PNG or PDF, or a diagram as DOT, according to the suffix."""
        import_module("pltr.report.pictures").save(self, path)

    def to_svg(self) -> str:
        return import_module("pltr.report.pictures").render(self, "svg").decode()


class Graph(Drawable):
    @property
    def diagram(self) -> Diagram:
        raise NotImplementedError

    def to_dot(self) -> str:
        return import_module("pltr.report.pictures").render(self, "dot").decode()
