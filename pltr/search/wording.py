"""The text of mined rules, made in bulk: each literal and the formula around the holes are printed once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pltr.search.found import Filling, Found
from pltr.search.task import Task
from pltr.syntax import nodes
from pltr.syntax.printer import Level, level, show
from pltr.trees import rewrite

Texts = NDArray[np.object_]

_MARK = "\0"  # the printer escapes it in every name and text


class Wording:
    """Prints the rules of one task."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.literal: Callable[[int], str] = cache(self._literal)
        self._template: Callable[[int], list[str]] = cache(self._split)

    def texts(self, found: Found) -> dict[str, Texts]:
        """The columns `formula` and, for each hole, `?name`."""
        cedents = {hole: self._cedents(hole, filling) for hole, filling in found.fillings.items()}
        variant = np.zeros(len(found), np.int32) if found.variant is None else found.variant
        formulas = np.empty(len(found), object)
        for k in np.unique(variant).tolist():
            rules = variant == k
            formulas[rules] = _fill(self._template(k), {hole: (t[rules], x[rules]) for hole, (t, x) in cedents.items()})
        holes = {hole: texts for hole, (texts, _) in cedents.items()}
        for hole in self.task.variants[0].attributes:
            holes[hole] = np.array([variant.attributes[hole] for variant in self.task.variants], object)[variant]
        written = [hole.name for binding in self.task.statement.bindings for hole in binding.holes]
        return {"formula": formulas} | {f"?{hole}": holes[hole] for hole in written}

    def _literal(self, id: int) -> str:
        node = self.task.literals.written(id)
        text = show(nodes.ListOf((node,)))[1:-1]  # as an operand, since a statement quotes its first word
        return text if level(node) >= Level.NOT else f"({text})"

    def _split(self, variant: int) -> list[str]:
        """The formula as text, hole, level, text, ...; a cedent below that level needs parentheses there."""

        def mark(node: Any, least: int = Level.IFF) -> nodes.Node | None:
            match node:
                case nodes.Hole(name):
                    return nodes.Hole(f"{_MARK}{name}{_MARK}{least:d}{_MARK}")
                case nodes.Not(nodes.Hole() as hole):
                    return replace(node, operand=mark(hole, Level.NOT))
                case nodes.Connective(_, operands):
                    marked = (mark(operand, level(node)) or rewrite(operand, mark) for operand in operands)
                    return replace(node, operands=tuple(marked))
            return None

        return show(rewrite(self.task.variants[variant].written, mark)).replace("?" + _MARK, _MARK).split(_MARK)

    def _cedents(self, hole: str, filling: Filling) -> tuple[Texts, NDArray[Any]]:
        """Each rule's cedent, and how tightly that binds."""
        space = self.task.spaces[hole]
        distinct, inverse = np.unique(filling.index, return_inverse=True)
        positions = space.positions(filling.cedents[distinct])
        present = positions < len(space.literals)
        lengths = present.sum(axis=1)
        words = np.empty(len(space.literals) + 1, object)
        used = np.flatnonzero(np.bincount(positions[present]))
        words[used] = [self.literal(id) for id in space.literals[used].tolist()]
        cells, joints = words[positions], np.empty(positions.shape, object)
        levels = np.where(lengths > 1, Level.AND, Level.NOT)
        for part in space.parts:
            inside = (part.start <= positions) & (positions < part.stop)
            joints[:, 1:][inside[:, 1:] & inside[:, :-1]] = f" {part.operator} "
            if part.operator == "or":
                count = inside.sum(axis=1)
                levels[(count > 1) & (count == lengths)] = Level.OR
                rows = np.flatnonzero((count > 1) & (count < lengths))
                first = inside[rows].argmax(axis=1)
                cells[rows, first] = "(" + cells[rows, first]
                cells[rows, first + count[rows] - 1] += ")"
        texts = np.where(present[:, 0], cells[:, 0], "true")
        for column in range(1, lengths.max(initial=0)):
            rows = np.flatnonzero(present[:, column])
            texts[rows] += joints[rows, column] + cells[rows, column]
        return texts[inverse], levels[inverse]


def _fill(template: list[str], cedents: dict[str, tuple[Texts, NDArray[Any]]]) -> Any:
    formulas: Any = template[0]
    for hole, least, after in zip(template[1::3], template[2::3], template[3::3], strict=True):
        texts, levels = cedents[hole]
        if (loose := levels < int(least)).any():
            texts = texts.copy()
            texts[loose] = "(" + texts[loose] + ")"
        formulas = formulas + texts + after
    return formulas
