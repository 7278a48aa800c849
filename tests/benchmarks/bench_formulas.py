"""Each kind of formula, beside the plain pandas or SciPy way to evaluate it."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import pltr
from tests.benchmarks import tables
from tests.benchmarks.harness import side_by_side

X, Y = 'R(q1 = "v0")', 'R(q1 = "v1")'


def hotelling(x, y):
    difference, (m, k), n = x.mean() - y.mean(), x.shape, len(y)
    pooled = ((m - 1) * x.cov() + (n - 1) * y.cov()) / (m + n - 2)
    t2 = difference @ np.linalg.solve(pooled, difference) * m * n / (m + n)
    return stats.f.sf(t2 * (m + n - k - 1) / (k * (m + n - 2)), k, m + n - k - 1)


def formulas(t):
    """Each formula, and the plain way."""

    def two(column="y"):
        return t.loc[t.q1 == "v0", column], t.loc[t.q1 == "v1", column]

    def pair():
        return two(["y", "z"])[0].T.to_numpy()

    def three():
        return [t.y[t.q0 == value] for value in ("v0", "v1", "v2")]

    def chi2(x, y):
        return stats.chi2_contingency(pd.crosstab(x, y), correction=False)

    def variances(x, y):
        return stats.f.sf(x.var() / y.var(), len(x) - 1, len(y) - 1)

    def z(x, y):
        return stats.norm.sf((x.mean() - y.mean()) / np.sqrt(x.var() / len(x) + y.var() / len(y)))

    groups = 'R(q0 = "v0")[y], R(q0 = "v1")[y], R(q0 = "v2")[y]'
    return {
        "z": (f"{X}[y] >[z] {Y}[y]", lambda: z(*two())),
        "t": (f"{X}[y] >[t] {Y}[y]", lambda: stats.ttest_ind(*two(), alternative="greater")),
        "welch": (f"{X}[y] >[welch] {Y}[y]", lambda: stats.ttest_ind(*two(), equal_var=False, alternative="greater")),
        "mann_whitney": (f"{X}[y] >[mann_whitney] {Y}[y]", lambda: stats.mannwhitneyu(*two(), alternative="greater")),
        "variance": (f"{X}[y] >[variance] {Y}[y]", lambda: variances(*two())),
        "ks": (f"{X}[y] !=[ks] {Y}[y]", lambda: stats.ks_2samp(*two())),
        "proportion": (f"{X}[high] !=[proportion] {Y}[high]", lambda: chi2(t.q1, t.high)),
        "hotelling": (f"{X}[y, z] !=[hotelling] {Y}[y, z]", lambda: hotelling(*two(["y", "z"]))),
        "paired_t": (f"{X}[y] >[paired_t] {X}[z]", lambda: stats.ttest_rel(*pair())),
        "wilcoxon": (f"{X}[y] >[wilcoxon] {X}[z]", lambda: stats.wilcoxon(*pair())),
        "t of one sample": (f"{X}[y] >[t] 50", lambda: stats.ttest_1samp(t.y[t.q1 == "v0"], 50)),
        "anova": (f"differs[anova]({groups})", lambda: stats.f_oneway(*three())),
        "kruskal": (f"differs[kruskal]({groups})", lambda: stats.kruskal(*three())),
        "pearson": (f"correlated[pearson]({X}[y], {X}[z])", lambda: stats.pearsonr(*pair())),
        "spearman": (f"correlated[spearman]({X}[y], {X}[z])", lambda: stats.spearmanr(*pair())),
        "kendall": (f"correlated[kendall]({X}[y], {X}[z])", lambda: stats.kendalltau(*pair())),
        "chi2": ("dependent[chi2](R[q2], R[q3])", lambda: chi2(t.q2, t.q3)),
        "two means": (f"mean({X}[y]) > mean({Y}[y]) + 2", lambda: np.subtract(*(x.mean() for x in two())) > 2),
        "a condition with arithmetic": ("count(R(y / z > 2.5)) > 10", lambda: (t.y / t.z > 2.5).sum() > 10),
    }


def evaluating(frame, size):
    model, table = pltr.Model(R=frame), frame
    for name, (formula, plain) in formulas(frame).items():
        fresh = partial(tables.afresh, model, formula)
        yield side_by_side(f"Evaluate {name}, {size}", fresh, "pandas, SciPy", plain, 1)
    model.run("quantifier own = a / sqrt((a + b) * (a + c)) >= 0.1 and b < 9 * a")
    for missing, quantifier in [
        *((mode, "founded_lift(1.1, 5)") for mode in ("optimistic", "delete", "ignore", "secured")),
        ("secured", "own"),
    ]:
        model.run(f'set missing = "{missing}"')
        rule = partial(model.eval, f'R{{q0 = "v0" and q2 = "v1" ~[{quantifier}] q1 = "v0"}}')
        yield side_by_side(
            f"Evaluate a rule, {missing}, {quantifier}, {size}",
            rule,
            "pandas.crosstab",
            lambda: pd.crosstab((table.q0 == "v0") & (table.q2 == "v1"), table.q1 == "v0"),
            1,
        )


def measure():
    for size, frame in tables.small_and_large():
        yield from evaluating(frame, size)
