"""The search for a counter-model: random small tables, bred towards a larger gap where truth has degrees."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from pltr.proof.budget import Budget
from pltr.proof.models import fitness
from pltr.proof.models.populations import Pool, Population
from pltr.semantics import core

_MOST_SLOTS = 16
_MOST_COPIES = 2000
_CLEAR_GAP = 1e-3
_BOUNDS = 0, 0.25, 0.5, 0.75, 0.9, 0.95, 1


class Evolution:
    """`trials` counts the models that were tried. Its course depends on nothing but the claim."""

    def __init__(self, pool: Pool, budget: Budget) -> None:
        self.pool, self.budget = pool, budget
        self.random = np.random.default_rng(0)
        self.trials = 0
        claim = pool.kinds.claim
        self.size = 256 if all(map(fitness.is_quick, claim.atoms)) else 32
        self.graded = bool(claim.find(core.Test))
        self.useful = np.flatnonzero(pool.kinds.matrix[: len(pool.owners)].any(axis=1))
        self.slots = min(_MOST_SLOTS, max(1, len(self.useful)) * (4 if pool.varied else 1))

    def run(self, generations: int, largest: float) -> Population | None:
        """Some models that break the claim, from a fresh start in which a row has up to `largest` copies."""
        if not len(self.useful):
            return None
        population = self._fresh(largest)
        for _ in range(generations):
            self.budget.check()
            scores = fitness.gaps(population, stretched=True)
            self.trials += len(population)
            broken = scores > _CLEAR_GAP
            if self.graded and broken.any():
                broken &= fitness.gaps(population) > fitness.MARGIN
            if broken.any():
                return population[broken]
            population = self._bred(population, scores) if self.graded else self._fresh(largest)
        return None

    def _bred(self, population: Population, scores: Any) -> Population:
        """The best eighth, and children of theirs."""
        best = np.argsort(-scores, kind="stable")[: self.size // 8]
        parents = population[self.random.choice(best, self.size - len(best))]
        return Population.join([population[best], self._mutated(parents)])

    def _fresh(self, largest: float) -> Population:
        random, shape = self.random, (self.size, self.slots)
        if every_kind := len(self.useful) <= self.slots:
            kinds = np.broadcast_to(np.resize(self.useful, self.slots), shape).copy()
        else:
            kinds = random.choice(self.useful, shape)
        scale, uneven = largest ** random.random((self.size, 1)), random.random((self.size, 1)) < 0.5
        counts = np.where(uneven, scale ** random.random(shape), scale * random.random(shape) + 1)
        present = random.random(shape) < random.uniform(0.4 if self.graded else 0.15, 1.2, (self.size, 1))
        values = self._values(kinds if every_kind else np.broadcast_to(np.arange(self.slots), shape))
        intervals = np.sort(random.choice(_BOUNDS, (self.size, len(self.pool.symbols), 2)))
        return Population(self.pool, kinds, (counts * present).astype(np.int64), values, intervals)

    def _values(self, groups: Any) -> Any:
        """Numbers for each slot. The slots of one group share a centre and a spread."""
        random, each = self.random, (self.size, 1, 1)
        shape = self.size, groups.max() + 1, len(self.pool.varied)
        centres = np.take_along_axis(random.normal(0, 4, shape), groups[..., None], axis=1)
        spreads = np.take_along_axis(10 ** random.uniform(-1, 1, shape), groups[..., None], axis=1)
        values = (centres + spreads * random.normal(size=centres.shape)) * random.choice([1, 1, 1, 10, 100], each)
        values = np.where(random.random(each) < 0.5, np.round(values), np.round(values, 2))
        values[random.random(values.shape) < random.choice([0, 0, 0.5], each)] = np.nan
        return values

    def _mutated(self, parents: Population) -> Population:
        """Each child has some slots changed, or all the slots of one kind together."""
        random, shape = self.random, parents.counts.shape
        one = np.take_along_axis(parents.kinds, random.integers(self.slots, size=(len(parents), 1)), axis=1)
        together = random.random((len(parents), 1)) < 0.5
        chosen = np.where(together, parents.kinds == one, random.random(shape) < 0.2)
        step = 10 ** random.uniform(-2, 0.5, (len(parents), 1))

        def noise(chance: float) -> Any:
            own = np.where(together, random.normal(size=step.shape), random.normal(size=shape))
            return own * step * chosen * (random.random(step.shape) < chance)

        values, among = np.nan_to_num(parents.values), chosen[..., None]
        centre = (values * among).sum(axis=1, keepdims=True) / np.maximum(among.sum(axis=1, keepdims=True), 1)
        stretch, shift = np.exp(noise(0.5))[..., None], noise(0.7)[..., None]
        moved = centre + (values - centre) * stretch + shift * (values.std(axis=1, keepdims=True) + 0.1)
        counts = parents.counts * np.exp(noise(0.5)) + chosen * random.choice([-1, 0, 0, 0, 1], shape) * ~together
        counts *= random.choice([1, 1, 1, 1, 1, 2], step.shape)
        values = np.where(among, np.round(np.clip(moved, -1e6, 1e6), 3), parents.values)
        return replace(parents, counts=np.clip(np.rint(counts), 0, _MOST_COPIES).astype(np.int64), values=values)


def shrunk(models: Population, budget: Budget) -> Population:
    """One of some models that break a claim, with as few rows and as round numbers as greed can find."""
    best = models[[int(_cost(models).argmin())]]
    while True:
        budget.check()
        simpler = _simpler(best)
        simpler = simpler[_cost(simpler) < _cost(best)[0]]
        least = min(_CLEAR_GAP, fitness.gaps(best)[0] / 2) if best.pool.varied else fitness.MARGIN
        if not len(simpler) or not (broken := fitness.gaps(simpler) > least).any():
            return best
        best = simpler[broken][[int(_cost(simpler[broken]).argmin())]]


def _cost(models: Population) -> Any:
    used, values = models.counts > 0, np.nan_to_num(models.values)
    digits = sum((values != np.round(values, places)) * 1.0 for places in range(-1, 3)) + np.log1p(abs(values)) / 100
    return used.sum(axis=1) + np.log1p(models.counts.sum(axis=1)) * 2 + (digits * used[..., None]).sum(axis=(1, 2)) / 10


def _simpler(model: Population) -> Population:
    counts, used = model.counts[0], np.flatnonzero(model.counts[0])
    each = np.eye(len(counts), dtype=np.int64)[used]
    halvings = 2.0 ** -np.arange(1, int(counts.max(initial=1)).bit_length() + 1)
    scaled = counts * np.array([*halvings, 0, 0.75, 0.9])[:, None]
    fewer = [np.ceil(scaled), np.floor(scaled), counts - (counts > 1)]  # of every slot
    fewer += [counts - each, np.where(each, np.ceil(scaled[:, None]), counts)]  # of one slot
    fewer += [counts - each[:, None] - each, counts + (each[:, None] - each) * counts[used, None]]  # of two, or merged
    options = np.maximum(np.concatenate([np.reshape(x, (-1, len(counts))) for x in fewer]), 0).astype(np.int64)
    parts = [replace(model[np.zeros(len(options), np.intp)], counts=options)]
    if model.pool.varied:
        values, masks = model.values[0], np.concatenate([each, np.ones((1, len(counts)))])[..., None] > 0
        rounded = [np.where(masks, np.round(values, places), values) for places in range(-1, 3)]
        changed = np.concatenate([*rounded, np.round(values / 10, 3)[None]])
        parts.append(replace(model[np.zeros(len(changed), np.intp)], values=changed))
    return Population.join(parts)
