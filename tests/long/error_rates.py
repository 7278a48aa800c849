"""`python -m tests.long.error_rates [TABLES]` prints how often each correction finds something in pure noise."""

import sys
from itertools import product

from tests import noise

COUNT = int(sys.argv[1]) if sys.argv[1:] else 200
WAYS = {
    "none": 'correction = "none"',
    "holm": 'correction = "holm"',
    "bonferroni": 'correction = "bonferroni"',
    "bh": 'correction = "bh"',
    "permutation": 'correction = "permutation", permutations = 39',
    "holm, `confirm = false`": "confirm = false",
}


def table(first, columns, rows):
    print(f"\n| {first} |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name, rates in rows:
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)


def by_correction():
    for kind, rows in product(("normal", "skewed"), (100, 500, 8000)):
        models = [noise.model(rows, kind, seed) for seed in range(COUNT)]
        yield f"{kind}, {rows // 16} rows", [noise.error_rate(models, "welch", way) for way in WAYS.values()]


def by_test():
    models = [[noise.model(160, kind, seed) for seed in range(COUNT)] for kind in noise.NOISES]
    for test in noise.FORMULAS:
        yield f"`{test}`", [noise.error_rate(each, test) for each in models]


table("Noise and least groups", WAYS, by_correction())
table("Test", noise.NOISES, by_test())
