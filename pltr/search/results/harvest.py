"""Watches the rules as they are found: it stops a search that finds too many, and keeps only the best for `top`."""

from __future__ import annotations

from typing import Any

import numpy as np

from pltr.search.results import measures
from pltr.search.results.found import Found
from pltr.search.task import Task
from pltr.semantics import core
from pltr.trees import find


class Harvest:
    """Threads share one. A race can only make `threshold` lower than it might be."""

    def __init__(self, task: Task) -> None:
        self.task = task
        options = task.options
        early = not (options.only or options.known or find(task.formula, core.Test))
        self.top = options.top if early else None
        self.by = options.by or measures.default_ranking(task.formula)
        self.work: dict[str, int] = {}
        self._sizes: list[int] = []
        self._best: Any = np.zeros(0)

    @property
    def threshold(self) -> float:
        """No rule with a lower score is among the best."""
        best = self._best
        return float(best.min()) if self.top and len(best) >= self.top else -np.inf

    def gather(self, found: Found) -> Found:
        if self.top and self.by and len(found):
            scores = measures.scores(self.by, found.columns, self.task.scope)
            kept = np.sort(measures.best(scores, found.columns, self.top))
            kept = kept[scores[kept] >= self.threshold]
            self._best = np.sort(np.append(self._best, scores[kept]))[-self.top :]
            found = found.take(kept)
        else:
            self._sizes.append(len(found))
            if sum(self._sizes) > self.task.options.limit:
                raise self.task.too_many()
        return found
