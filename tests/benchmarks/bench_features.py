"""Every feature, beside the plain pandas or SciPy way to do the same, on made-up tables of two sizes."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import pltr
from tests.benchmarks import tables
from tests.benchmarks.harness import Timing, best, side_by_side

X, Y = 'R(q1 = "v0")', 'R(q1 = "v1")'


def hotelling(x, y):
    difference, (m, k), n = x.mean() - y.mean(), x.shape, len(y)
    t2 = (
        difference
        @ np.linalg.solve(((m - 1) * x.cov() + (n - 1) * y.cov()) / (m + n - 2), difference)
        * m
        * n
        / (m + n)
    )
    return stats.f.sf(t2 * (m + n - k - 1) / (k * (m + n - 2)), k, m + n - k - 1)


def formulas(t):
    """Each formula, and the plain way."""

    def two(column="y"):
        return t.loc[t.q1 == "v0", column], t.loc[t.q1 == "v1", column]

    def pair():
        return two(["y", "z"])[0].T.to_numpy()

    def three():
        return [t.y[t.q0 == value] for value in ("v0", "v1", "v2")]

    def z(x, y):
        return stats.norm.sf((x.mean() - y.mean()) / np.sqrt(x.var() / len(x) + y.var() / len(y)))

    return {
        "z": (f"{X}[y] >[z] {Y}[y]", lambda: z(*two())),
        "t": (f"{X}[y] >[t] {Y}[y]", lambda: stats.ttest_ind(*two(), alternative="greater")),
        "welch": (f"{X}[y] >[welch] {Y}[y]", lambda: stats.ttest_ind(*two(), equal_var=False, alternative="greater")),
        "mann_whitney": (f"{X}[y] >[mann_whitney] {Y}[y]", lambda: stats.mannwhitneyu(*two(), alternative="greater")),
        "variance": (f"{X}[y] >[variance] {Y}[y]", lambda: stats.f.sf(np.divide(*(x.var() for x in two())), len(t), len(t))),
        "ks": (f"{X}[y] !=[ks] {Y}[y]", lambda: stats.ks_2samp(*two())),
        "proportion": (f"{X}[high] !=[proportion] {Y}[high]", lambda: stats.chi2_contingency(pd.crosstab(t.q1, t.high), correction=False)),
        "hotelling": (f"{X}[y, z] !=[hotelling] {Y}[y, z]", lambda: hotelling(*two(["y", "z"]))),
        "paired_t": (f"{X}[y] >[paired_t] {X}[z]", lambda: stats.ttest_rel(*pair())),
        "wilcoxon": (f"{X}[y] >[wilcoxon] {X}[z]", lambda: stats.wilcoxon(*pair())),
        "t of one sample": (f"{X}[y] >[t] 50", lambda: stats.ttest_1samp(t.y[t.q1 == "v0"], 50)),
        **{name: (f"differs[{name}]({', '.join(f'R(q0 = {v!r})[y]' for v in ('v0', 'v1', 'v2'))})", lambda f=f: f(*three()))
           for name, f in (("anova", stats.f_oneway), ("kruskal", stats.kruskal))},
        **{name: (f"correlated[{name}]({X}[y], {X}[z])", lambda f=f: f(*pair()))
           for name, f in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau))},
        "chi2": ("dependent[chi2](R[q2], R[q3])", lambda: stats.chi2_contingency(pd.crosstab(t.q2, t.q3))),
        "a comparison of means": (f"mean({X}[y]) > mean({Y}[y]) + 2", lambda: np.subtract(*(x.mean() for x in two())) > 2),
        "a condition with arithmetic": ("count(R(y / z > 2.5)) > 10", lambda: (t.y / t.z > 2.5).sum() > 10),
    }  # fmt: skip


def evaluating(frame, size):
    model, table = pltr.Model(R=frame), frame
    for name, (formula, plain) in formulas(frame).items():

        def fresh(formula=formula):
            model.scope.relations["R"].cache = type(model.scope.relations["R"].cache)()
            return model.eval(formula)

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


def by_groups(frame, names, longest, summarise):
    """The plain way to mine: one `groupby` for each set of attributes."""
    sets = [list(each) for k in range(1, longest + 1) for each in itertools.combinations(names, k)]
    return lambda: [summarise(frame, each) for each in sets]


def counts(frame, names):
    table = frame.groupby([*names, "q1"], observed=True).size().unstack(fill_value=0)
    return table[table.div(table.sum(axis=1), axis=0).ge(0.6) & table.ge(20)].stack()


def searches(frame):
    names = [f"q{k}" for k in (0, *range(2, 9))]
    listed, few = ", ".join(names), ["q2", "q3", "q4"]
    rules = f"R{{?x ~[QUANTIFIER] ?y}} where ?x = conj({listed}, length = 1..3), ?y = q1"
    plain = by_groups(frame, names, 3, counts)
    masks = {name: [(frame[name] == v).to_numpy() for v in frame[name].cat.categories] for name in [*names, "q1"]}
    y, z = frame.y.to_numpy(), frame.z.to_numpy()

    def disjunctions():
        pairs = (p | q for one, other in itertools.combinations(names, 2) for p in masks[one] for q in masks[other])
        return [(np.count_nonzero(x & goal), np.count_nonzero(x)) for x in pairs for goal in masks["q1"]]

    def moments(frame, names):
        x = frame.groupby(names, observed=True).y.agg(["count", "mean", "std"]).to_records()
        rest = len(frame) - x["count"]
        return stats.ttest_ind_from_stats(
            x["mean"], x["std"], x["count"], (y.sum() - x["mean"] * x["count"]) / rest, y.std(), rest, equal_var=False
        )

    def each_group(test):
        return lambda: [test(mask) for name in few for mask in masks[name]]

    def shuffles():
        random = np.random.default_rng(0)
        return [by_groups(frame.assign(y=random.permutation(y)), few, 1, moments)() for _ in range(20)]

    groups = f"where ?c = conj({listed}, length = 1..2)"
    for missing in ("secured", "optimistic", "delete", "ignore"):
        yield f"rules, {missing}", missing, rules.replace("QUANTIFIER", "founded_implication(0.6, 20)"), plain
    for name, query, theirs in [
        ("rules by lift", rules.replace("QUANTIFIER", "founded_lift(1.3, 20)"), plain),
        ("rules by Fisher's test", rules.replace("QUANTIFIER", "fisher(0.001) and a >= 20"), plain),
        ("rules by chi-square", rules.replace("QUANTIFIER", "chi_square(0.001) and a >= 20"), plain),
        ("rules by a user's quantifier", rules.replace("QUANTIFIER", "a / sqrt((a + b) * (a + c)) >= 0.1 and a >= 20"), plain),
        ("the top rules", rules.replace("QUANTIFIER", "a >= 20") + " with top = 20, by = leverage", plain),
        ("improving rules", rules.replace("QUANTIFIER", "founded_implication(0.6, 20)") + ' with only = "improving"', plain),
        ("disjunctions", f"R{{?x ~[founded_implication(0.6, 20)] ?y}} where ?x = disj({listed}, length = 2), ?y = q1", disjunctions),
        ("conditional rules", f"R(?c){{?x ~[founded_lift(1.2, 20)] ?y}} where ?x = conj({listed}, length = 1..2), ?y = q1, ?c = q9",
            by_groups(frame, names, 2, lambda frame, each: counts(frame, [*each, "q9"]))),
        ("couples of rules", f"confidence(R(?u){{?c, ?y}}) - confidence(R(?v){{?c, ?y}}) >= 0.2 and count(R(?c)) >= 50 {groups}, ?y = q1, ?u, ?v = pairs(q9)",
            by_groups(frame, names, 2, lambda frame, each: counts(frame, [*each, "q9"]))),
        ("means", f"mean(R(?c)[y]) > mean(R[y]) + 1 and count(R(?c)) >= 20 {groups}".replace("q0, ", ""), by_groups(frame, names[1:], 2, lambda frame, each: frame.groupby(each, observed=True).y.agg(["mean", "count"]))),
        ("Welch tests", f"R(?c)[y] >[welch] R(not ?c)[y] and count(R(?c)) >= 20 {groups}", by_groups(frame, names, 2, moments)),
        ("pairs in contexts", f"R(?c and ?u)[y] >[welch] R(?c and ?v)[y] {groups}, ?u, ?v = pairs(q1)", by_groups(frame, names, 2, lambda frame, each: moments(frame, [*each, "q1"]))),
        ("Kolmogorov-Smirnov tests", "R(?c)[y] >[ks] R(not ?c)[y] where ?c = one_of(q2, q3, q4)", each_group(lambda x: stats.ks_2samp(y[x], y[~x], alternative="less"))),
        ("Spearman tests", "correlated[spearman](R(?c)[y], R(?c)[z]) where ?c = one_of(q2, q3, q4)", each_group(lambda x: stats.spearmanr(y[x], z[x]))),
        ("with 20 permutations", 'R(?c)[y] >[welch] R(not ?c)[y] where ?c = one_of(q2, q3, q4) with correction = "permutation", permutations = 20', shuffles),
    ]:  # fmt: skip
        yield name, "secured", query, theirs


def mining(frame, size):
    model = pltr.Model(R=frame)
    for name, missing, query, plain in searches(frame):
        model.run(f'set missing = "{missing}"')
        yield side_by_side(f"Mine {name}, {size}", partial(model.mine, query), "pandas, SciPy", plain, 1, 2)


def shapes(folder):
    random = np.random.default_rng(1)
    wide = pd.DataFrame(random.random((20_000, 1000)) < 0.1).add_prefix("c")
    wide.to_csv(path := folder / "wide.csv", index=False)
    yield side_by_side(
        "Load 1,000 columns", lambda: pltr.Model(R=path), "pandas.read_csv", lambda: pd.read_csv(path), 1, 2
    )
    query = "R{?x ~[founded_lift(1.2, 100)] ?y} where ?x = *, ?y = *"
    yield side_by_side(
        "Mine pairs of 1,000 columns",
        partial(pltr.Model(R=wide).mine, query),
        "a matrix product",
        lambda: (x := wide.astype("f4")).T @ x,
        1,
        2,
    )
    many = pd.DataFrame(
        {
            name: pd.Categorical((size ** random.random(10**6)).astype(int).astype(str))
            for name, size in (("shop", 5000), ("item", 3000), ("q1", 20))
        }
    )
    query = "R{?x ~[founded_implication(0.3, 20)] ?y} where ?x = conj(shop, item), ?y = q1"
    yield side_by_side(
        "Mine attributes of thousands of categories",
        partial(pltr.Model(R=many).mine, query),
        "pandas",
        by_groups(many, ["shop", "item"], 2, counts),
        1,
        2,
    )
    frame = tables.survey(10**6)
    yield side_by_side("Take a pandas frame of 1M rows", lambda: pltr.Model(R=frame), "its deep copy", frame.copy, None)
    model = pltr.Model(R=frame)
    yield side_by_side("Describe it", model.describe, "pandas", lambda: frame.describe(include="all"), 1)
    yield side_by_side(
        "Cut a column at its quartiles",
        lambda: model.run("derive R.band = cut(y, quantiles = 4)"),
        "pandas.qcut",
        lambda: pd.qcut(frame.y, 4),
        1,
    )
    frame[:20_000].to_excel(path := folder / "book.xlsx", index=False)
    yield side_by_side(
        "Load a workbook", lambda: pltr.Model(R=path), "pandas.read_excel", lambda: pd.read_excel(path), 1, 1
    )


def writing(folder):
    model = tables.adult("ignore")
    rules = model.mine("R{?x ~[supported_implication(0.6, 0.002)] ?y} where ?x = conj(*), ?y = *")[: 10**6]
    frame, some = rules.to_pandas(), rules[:100_000]
    lists = frame["?x"].str.split(" and ")

    def joined():
        return "R{" + lists.str.join(" and ") + " ~ " + frame["?y"] + "}"

    yield side_by_side("Print a million rules", rules.to_pandas, "joining their words in pandas", joined, 1, 1)
    plain = {
        "csv": frame.to_csv,
        "parquet": frame.to_parquet,
        "jsonl": partial(frame.to_json, orient="records", lines=True),
    }
    for suffix, write in plain.items():
        yield side_by_side(
            f"Export a million rules as .{suffix}",
            partial(rules.export, folder / f"ours.{suffix}"),
            "the same joining, and pandas' writer",
            lambda write=write, suffix=suffix: (joined(), write(folder / f"theirs.{suffix}")),
            1,
            1,
        )
    yield side_by_side(
        "Export 100,000 rules as .pmml",
        partial(some.export, folder / "ours.pmml"),
        "pandas.to_xml",
        partial(
            frame[["a", "b", "support", "confidence", "lift", "formula"]][:100_000].to_xml,
            folder / "theirs.xml",
            parser="etree",
        ),
        1,
        1,
    )
    yield side_by_side(
        "Report 100,000 rules",
        partial(pltr.write_report, some, folder / "ours.html"),
        "pandas.to_html of the 20,000 listed",
        partial(frame[:20_000].to_html, folder / "theirs.html"),
        1,
        1,
    )


def reasoning():
    model = pltr.Model()
    calls = {
        "Classify a quantifier": lambda: model.classify("kulczynski >= 0.61 and a >= 7"),
        "Simplify a formula": lambda: model.simplify("p(R(A and B) | R(A and not B and x > 1) | R(A and x > 2))"),
        "Find the laws of Welch's test": lambda: model.laws("welch"),
    }
    yield from (Timing(f"{name}, the first time", best(call, 1)) for name, call in calls.items())


def measure():
    for rows, size in (2000, "2,000 rows"), (10**6, "1M rows"):
        frame = tables.survey(rows, seed=7).assign(high=lambda frame: frame.y > 55)
        yield from evaluating(frame, size)
        yield from mining(frame, size)
    with tempfile.TemporaryDirectory() as folder:
        yield from shapes(Path(folder))
        yield from writing(Path(folder))
    yield from reasoning()
