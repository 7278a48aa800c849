"""Diagrams in layers, with the greatest at the top."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, cast

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from pltr import limits
from pltr.cosymmetric.diagrams import COVER, CYCLE, MISSING, Diagram
from pltr.errors import LimitError

_COLOURS = {COVER: "#3b4a5a", CYCLE: "#c62828", MISSING: "#b26a00"}
_LETTER, _LINE, _GAP, _RISE = 0.078, 0.16, 0.7, 1.1  # inches
_WRAP = 30
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "linewidth": 1}
_TAG = {"facecolor": "white", "edgecolor": "none", "pad": 1}
_SHARES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8])


def dot(diagram: Diagram) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n") + '"'

    lines = [f"digraph {{\n  label={quoted(diagram.title)}; labelloc=t; node [shape=box, style=rounded];"]
    lines += [f"  {k} [label={quoted(label)}];" for k, label in enumerate(diagram.nodes)]
    for above, below, label, style in diagram.edges:
        dashed = ", style=dashed, constraint=false" * (style == MISSING)
        lines.append(f"  {above} -> {below} [label={quoted(label)}, color={quoted(_COLOURS[style])}{dashed}];")
    return "\n".join([*lines, "}\n"])


def figure(diagram: Diagram) -> Figure:
    if len(diagram.nodes) > limits.DIAGRAM_NODES:
        raise LimitError(
            f"a picture has at most {limits.DIAGRAM_NODES} nodes, and this has {len(diagram.nodes)}",
            hint="write it as DOT",
        )
    labels = ["\n".join(textwrap.fill(line, _WRAP) for line in label.split("\n")) for label in diagram.nodes]
    sizes = [
        (max(map(len, label.split("\n"))) * _LETTER + 0.25, (label.count("\n") + 1) * _LINE + 0.16) for label in labels
    ]
    places, routes = _layout(diagram, sizes)
    corners = np.array(
        [np.add(places[k], np.multiply(way, sizes[k] if k < len(sizes) else 0) / 2) for k in places for way in (-1, 1)]
        or [[0, 0]]
    )
    margin = np.array([0.3, 0.3 + 0.5 * any(edge.style == CYCLE for edge in diagram.edges)])
    low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    picture = Figure(tuple(high - low))
    axes = picture.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.axis("off")
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#eef3f8", "edgecolor": _COLOURS[COVER]}
    for k, label in enumerate(labels):
        axes.text(*places[k], label, ha="center", va="center", bbox=box, zorder=3)
    courses = [
        _course(np.array([places[k] for k in route]), sizes[edge.above][1], sizes[edge.below][1])
        for edge, route in zip(diagram.edges, routes, strict=True)
    ]
    for edge, course in zip(diagram.edges, courses, strict=True):
        dashes = "--" if edge.style == MISSING else "-"
        axes.add_patch(FancyArrowPatch(path=course, color=_COLOURS[edge.style], linestyle=dashes, **_ARROW))
    for edge, (x, y) in zip(diagram.edges, _spots(courses), strict=True):
        if edge.label:
            axes.text(x, y, edge.label, ha="center", va="center", fontsize=7.5, color=_COLOURS[edge.style], bbox=_TAG)
    axes.set_title(textwrap.fill(diagram.title, 80), fontsize=10)
    axes.text(0.5, 0, diagram.legend, transform=axes.transAxes, ha="center", va="top", fontsize=8, color="#555")
    return picture


def _layout(
    diagram: Diagram, sizes: list[tuple[float, float]]
) -> tuple[dict[int, tuple[float, float]], list[list[int]]]:
    """The place of each node, and the nodes that each edge passes: it has one of its own in each layer it spans."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(sizes)))
    graph.add_edges_from(edge[:2] for edge in diagram.edges if edge.style != MISSING)
    condensed = nx.condensation(graph)
    layers = [
        sorted(k for part in parts for k in condensed.nodes[part]["members"])
        for parts in nx.topological_generations(condensed)
    ]
    depth = {k: d for d, layer in enumerate(layers) for k in layer}
    links, routes = nx.Graph(), []
    links.add_nodes_from(depth)
    for edge in diagram.edges:
        between = {len(depth) + k: d for k, d in enumerate(range(depth[edge.above] + 1, depth[edge.below]))}
        for k, d in between.items():
            layers[d].append(k)
        depth |= between
        routes.append([edge.above, *between, edge.below])
        links.add_edges_from(pairwise(routes[-1]))
    x: dict[int, float] = {}

    def spread(layer: list[int]) -> None:
        widths = np.array([sizes[k][0] + _GAP if k < len(sizes) else _GAP for k in layer])
        x.update(zip(layer, (np.cumsum(widths) - widths / 2 - widths.sum() / 2).tolist(), strict=True))

    for layer in layers:
        spread(layer)
    for way in (1, -1) * 4 + (1,):  # each node goes to the mean place of its neighbours in the layer before
        for layer in layers[::way]:
            wishes = {k: [x[j] for j in links[k] if depth[j] == depth[k] - way] or [x[k]] for k in layer}
            layer.sort(key=lambda k, wishes=wishes: np.mean(wishes[k]))  # type: ignore[misc]
            spread(layer)
    heights = np.array([max(sizes[k][1] for k in layer if k < len(sizes)) + _RISE for layer in layers])
    y = heights / 2 - np.cumsum(heights)
    return {k: (x[k], float(y[d])) for k, d in depth.items()}, routes


def _course(points: Any, first_height: float, last_height: float) -> Path:
    """From the rim of one box to that of another. Within a cycle it is an arc, above or below by its direction."""
    across, down = points[-1] - points[0]
    if not down:
        rims = points + np.sign(across) * np.array([[0.1, first_height / 2], [-0.1, last_height / 2]])
        bend = np.add(rims.mean(axis=0), (0, np.clip(across / 2.5, -1, 1)))
        return Path([rims[0], bend, rims[1]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
    points[[0, -1], 1] += -first_height / 2, last_height / 2
    points[[0, -1], 0] += np.clip((points[[1, -2], 0] - points[[0, -1], 0]) / 8, -0.25, 0.25)
    return Path(points)


def _spots(courses: list[Path]) -> Iterator[Any]:
    """A place for each arrow's label: on its first stretch, clear of the other labels and then of the other arrows."""
    places = np.array([[curve for curve, _ in cast(Any, course).iter_bezier()][1](_SHARES) for course in courses])
    taken = np.empty((0, 2))

    def room(spots: Any, others: Any) -> Any:
        return np.abs((spots[:, None] - others) / (0.6, 0.18)).max(axis=2).min(axis=1, initial=1)

    for k, spots in enumerate(places):
        spot = spots[np.argmax(4 * room(spots, taken) + room(spots, np.delete(places, k, axis=0).reshape(-1, 2)))]
        taken = np.vstack([taken, spot])
        yield spot
