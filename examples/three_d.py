"""The ten-transaction run of the 3D2ARM paper, and its comparison of memory over the number of items.

python examples/three_d.py memory.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import pltr

PAPER = ["123456", "2457", "1367", "3567", "357", "1246", "156", "346", "25", "13567"]
WAYS = {
    "Apriori: candidates": ('"apriori"', "candidates"),
    "FP-Growth: tree nodes": ('"fpgrowth"', "tree nodes"),
    "3D2ARM: cells of the whole array": ('"3d2arm", improved = false', "array cells"),
    "3D2ARM: cells of the sparse array": ('"3d2arm"', "array cells"),
}


def baskets(count, items):
    """Three items each on average, the k-th commonest item being in about 1/k as many baskets as the first."""
    random, weights = np.random.default_rng(items), 1 / np.arange(1, items + 1)
    lengths = random.poisson(2, count) + 1
    return np.split(random.choice(items, lengths.sum(), p=weights / weights.sum()), np.cumsum(lengths)[:-1])


def work(model, least):
    query = f"count(B(?s)) >= {least} where ?s = conj(*) with algorithm = "
    return [model.mine(query + algorithm).work[unit] for algorithm, unit in WAYS.values()]


def main(path, quick=False):
    model = pltr.Model().load("B", PAPER, format="baskets")
    print(model.mine('count(B(?s)) >= 4 where ?s = conj(*, length = 2..7) with algorithm = "3d2arm", improved = false'))
    count, sizes = (1000, [5, 20]) if quick else (100_000, [5, 7, 10, 14, 20, 30, 50, 70, 100, 200, 500, 1000])
    table = np.array([work(pltr.Model().load("B", baskets(count, m), format="baskets"), count // 100) for m in sizes])
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    axes.loglog(sizes, table, marker="o", label=list(WAYS))
    axes.set(xlabel="items", ylabel="what is made", title=f"{count:,} baskets, support 0.01")
    axes.legend()
    figure.savefig(path)
    for ours in 2, 3:
        for theirs in 0, 1:
            smaller = [m for m, row in zip(sizes, table, strict=True) if row[ours] < row[theirs]]
            print(f"{list(WAYS)[ours]} are fewer than {list(WAYS)[theirs]} with {smaller or 'no number of'} items")


if __name__ == "__main__":
    main(sys.argv[1])
