"""Tables in which there is nothing to find, and a search of them by each test."""

import numpy as np

import pltr

NOISES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "skewed": lambda random, rows: random.lognormal(size=rows),
    "five values": lambda random, rows: random.integers(1, 6, rows),
    "mostly zero": lambda random, rows: random.lognormal(size=rows) * (random.random(rows) < 0.1),
}
FORMULAS = {
    **{test: f"R(?c)[y] !=[{test}] R(not ?c)[y]" for test in ("welch", "t", "mann_whitney", "variance")},
    "hotelling": "R(?c)[y, z] !=[hotelling] R(not ?c)[y, z]",
    "paired_t": "R(?c)[y] !=[paired_t] R(?c)[z]",
    **{test: f"correlated[{test}](R(?c)[y], R(?c)[z])" for test in ("pearson", "spearman", "kendall")},
    "chi2": "dependent[chi2](R(?c)[high_y], R(?c)[high_z])",
}


def model(rows, noise, seed):
    random = np.random.default_rng([seed, 1])
    y, z = NOISES[noise](random, rows), NOISES[noise](random, rows)
    numbers = {"y": y, "z": z, "high_y": y > y.mean(), "high_z": z > z.mean()}
    return pltr.Model(R=pltr.planted(rows, categories=4, seed=seed) | numbers)


def error_rate(models, test, options='correction = "holm"'):
    query = f"{FORMULAS[test]} where ?c = conj(g1, g2, g3, g4, length = 1..2) with {options}"
    return np.mean([len(each.mine(query)) > 0 for each in models])
