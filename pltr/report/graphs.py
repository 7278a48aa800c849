"""Diagrams in layers, with the greatest at the top."""

from __future__ import annotations

import textwrap
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from pltr import limits
from pltr.cosymmetric.diagrams import COVER, CYCLE, MISSING, Diagram, Edge
from pltr.errors import LimitError

_COLOURS = {COVER: "#3b4a5a", CYCLE: "#c62828", MISSING: "#b26a00"}
_LETTER, _LINE, _GAP, _RISE = 0.078, 0.16, 0.45, 0.95  # inches
_WRAP = 30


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
    low = corners.min(axis=0) - 0.3
    high = np.add(corners.max(axis=0), (0.3, 0.3 + 0.6 * any(edge.style == CYCLE for edge in diagram.edges)))
    picture = Figure(tuple(high - low))
    axes = picture.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.axis("off")
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#eef3f8", "edgecolor": _COLOURS[COVER]}
    boxes = [
        axes.text(*places[k], label, ha="center", va="center", bbox=box, zorder=3).get_bbox_patch()
        for k, label in enumerate(labels)
    ]
    picture.draw_without_rendering()
    taken: list[Any] = []
    for edge, route in zip(diagram.edges, routes, strict=True):
        points = np.array([places[k] for k in route])
        _arrow(axes, edge, points, boxes, [sizes[edge.above][1], sizes[edge.below][1]], taken)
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


def _arrow(axes: Any, edge: Edge, points: Any, boxes: list[Any], heights: list[float], taken: list[Any]) -> None:
    colour = _COLOURS[edge.style]
    style: Any = {
        "color": colour,
        "linestyle": "--" if edge.style == MISSING else "-",
        "arrowstyle": "-|>",
        "mutation_scale": 11,
        "linewidth": 1,
    }
    start, end = points[:2]
    if start[1] == end[1]:  # within a cycle: an arc, above or below according to its direction
        axes.add_patch(
            FancyArrowPatch(
                start,
                end,
                patchA=boxes[edge.above],
                patchB=boxes[edge.below],
                connectionstyle="arc3,rad=-0.35",
                **style,
            )
        )
        spots = [(start + end) / 2 + (0, 0.175 * (end[0] - start[0]))]
    else:
        points[0, 1], points[-1, 1] = points[0, 1] - heights[0] / 2, points[-1, 1] + heights[1] / 2
        points[[0, -1], 0] += np.clip((points[[1, -2], 0] - points[[0, -1], 0]) / 8, -0.25, 0.25)
        axes.add_patch(FancyArrowPatch(path=Path(points), **style))
        spots = [points[0] + (points[1] - points[0]) * share for share in (0.5, 0.3, 0.7, 0.18, 0.82)]

    def room(spot: Any) -> float:
        return min([1.0, *(np.abs((spot - other) / (0.6, 0.18)).max() for other in taken)])

    taken.append(spot := max(spots, key=room))
    if edge.label:
        axes.text(
            *spot,
            edge.label,
            ha="center",
            va="center",
            fontsize=7.5,
            color=colour,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )
