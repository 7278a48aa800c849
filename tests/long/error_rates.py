"""`python -m tests.long.error_rates [TABLES]` prints how often each correction finds something in pure noise."""

import sys

import pltr

COUNT = int(sys.argv[1]) if sys.argv[1:] else 200
QUERY = "R(?c)[y] !=[welch] R(not ?c)[y] where ?c = conj(*, length = 1..2) with "
WAYS = {
    "none": 'correction = "none"',
    "holm": 'correction = "holm"',
    "bonferroni": 'correction = "bonferroni"',
    "bh": 'correction = "bh"',
    "permutation": 'correction = "permutation", permutations = 39',
    "holm, `confirm = false`": "confirm = false",
}

print("| Noise | Least groups |", " | ".join(WAYS), "|\n|---|--:|" + "--:|" * len(WAYS))
for noise in ("normal", "skewed"):
    for rows in (100, 500, 8000):
        models = [pltr.Model(R=pltr.planted(rows, categories=4, noise=noise, seed=seed)) for seed in range(COUNT)]
        rates = (sum(len(model.mine(QUERY + way)) > 0 for model in models) / COUNT for way in WAYS.values())
        print(f"| {noise} | {rows // 16} rows |", " | ".join(f"{rate:.1%}" for rate in rates), "|", flush=True)
