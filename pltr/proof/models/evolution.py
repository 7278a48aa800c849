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
        population, scores = self._fresh(largest), None
        for _ in range(generations):
            self.budget.check()
            if scores is not None:
                best = np.argsort(-scores, kind="stable")[: self.size // 8]
                population = (
                    Population.join(
                        [population[best], self._mutated(population[self.random.choice(best, self.size - len(best))])]
                    )
                    if self.graded
                    else self._fresh(largest)
                )
            scores = fitness.gaps(population, stretched=True)
            self.trials += len(population)
            if (broken := scores > 1e-3).any() and (
                broken := broken & (fitness.gaps(population) > fitness.MARGIN) if self.graded else broken
            ).any():
                return population[broken]
        return None

    def _fresh(self, largest: float) -> Population:
        random, shape = self.random, (self.size, self.slots)
        in_turn = self.useful[np.arange(self.slots) % len(self.useful)]
        kinds = (
            np.broadcast_to(in_turn, shape).copy()
            if len(self.useful) <= self.slots
            else random.choice(self.useful, shape)
        )
        scale = largest ** random.random((self.size, 1))
        counts = np.where(
            random.random((self.size, 1)) < 0.5, scale ** random.random(shape), scale * random.random(shape) + 1
        )
        present = random.random(shape) < random.uniform(0.4 if self.graded else 0.15, 1.2, (self.size, 1))
        sizes = (
            self.size,
            len(self.pool.owners) if len(self.useful) <= self.slots else self.slots,
            len(self.pool.varied),
        )
        places = kinds if len(self.useful) <= self.slots else np.broadcast_to(np.arange(self.slots), shape)
        centres, spreads = (
            np.take_along_axis(x, places[..., None], axis=1)
            for x in (random.normal(0, 4, sizes), 10 ** random.uniform(-1, 1, sizes))
        )
        values = (centres + spreads * random.normal(size=centres.shape)) * random.choice(
            [1, 1, 1, 10, 100], (self.size, 1, 1)
        )
        values = np.where(random.random((self.size, 1, 1)) < 0.5, np.round(values), np.round(values, 2))
        values[random.random(values.shape) < random.choice([0, 0, 0.5], (self.size, 1, 1))] = np.nan
        intervals = np.sort(random.choice(_BOUNDS, (self.size, len(self.pool.symbols), 2)))
        return Population(self.pool, kinds, (counts * present).astype(np.int64), values, intervals)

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

        values = np.nan_to_num(parents.values)
        centre = (values * chosen[..., None]).sum(axis=1, keepdims=True) / np.maximum(chosen.sum(axis=1), 1)[
            :, None, None
        ]
        moved = (
            centre
            + (values - centre) * np.exp(noise(0.5))[..., None]
            + noise(0.7)[..., None] * (values.std(axis=1, keepdims=True) + 0.1)
        )
        counts = parents.counts * np.exp(noise(0.5)) + chosen * random.choice([-1, 0, 0, 0, 1], shape) * ~together
        counts *= random.choice([1, 1, 1, 1, 1, 2], step.shape)
        values = np.where(chosen[..., None], np.round(np.clip(moved, -1e6, 1e6), 3), parents.values)
        return replace(parents, counts=np.clip(np.rint(counts), 0, _MOST_COPIES).astype(np.int64), values=values)


def shrunk(models: Population, budget: Budget) -> Population:
    """One of some models that break a claim, with as few rows and as round numbers as greed can find."""
    best = models[[int(_cost(models).argmin())]]
    while True:
        budget.check()
        simpler = _simpler(best)
        simpler = simpler[_cost(simpler) < _cost(best)[0]]
        if (
            not len(simpler)
            or not (
                broken := fitness.gaps(simpler) > min(1e-3, fitness.gaps(best)[0] / 2)
                if best.pool.varied
                else fitness.gaps(simpler) > fitness.MARGIN
            ).any()
        ):
            return best
        best = simpler[broken][[int(_cost(simpler[broken]).argmin())]]


def _cost(models: Population) -> Any:
    used, values = models.counts > 0, np.nan_to_num(models.values)
    digits = sum((values != np.round(values, places)) * 1.0 for places in range(-1, 3)) + np.log1p(abs(values)) / 100
    return used.sum(axis=1) + np.log1p(models.counts.sum(axis=1)) * 2 + (digits * used[..., None]).sum(axis=(1, 2)) / 10


def _simpler(model: Population) -> Population:
    counts, used = model.counts[0], np.flatnonzero(model.counts[0])
    each = np.eye(len(counts), dtype=np.int64)[used]
    shares = np.concatenate([2.0 ** -np.arange(1, int(counts.max(initial=1)).bit_length() + 1), [0, 0.75, 0.9]])[
        :, None, None
    ]
    fewer = [np.ceil(counts * shares[:, 0]), np.floor(counts * shares[:, 0]), counts - each, counts - (counts > 1)]
    fewer += [
        np.where(each, np.ceil(counts * shares), counts),
        counts - each[:, None] - each,
        counts + (each[:, None] - each) * counts[used, None],
    ]
    options = np.maximum(np.concatenate([np.reshape(x, (-1, len(counts))) for x in fewer]), 0).astype(np.int64)
    parts = [replace(model[np.zeros(len(options), np.intp)], counts=options)]
    if model.pool.varied:
        values, masks = model.values[0], np.concatenate([each, np.ones((1, len(counts)))])[..., None] > 0
        rounded = [np.where(masks, np.round(values, places), values) for places in range(-1, 3)]
        changed = np.concatenate([*rounded, np.round(values / 10, 3)[None]])
        parts.append(replace(model[np.zeros(len(changed), np.intp)], values=changed))
    return Population.join(parts)
