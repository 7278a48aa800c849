from random import Random

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import pltr
from tests import generate

X, Y = 'R(g = "x")', 'R(g = "y")'
SIDES = {">": "greater", "<": "less", "!=": "two-sided"}


def normal(z, side):
    return {"greater": stats.norm.sf(z), "less": stats.norm.cdf(z), "two-sided": 2 * stats.norm.sf(abs(z))}[side]


def f_test(x, y, side):
    upper = stats.f.sf(x.var(ddof=1) / y.var(ddof=1), len(x) - 1, len(y) - 1)
    return {"greater": upper, "less": 1 - upper, "two-sided": 2 * min(upper, 1 - upper)}[side]


TWO_SAMPLES = {
    "z": lambda x, y, side: normal((x.mean() - y.mean()) / np.hypot(stats.sem(x), stats.sem(y)), side),
    "t": lambda x, y, side: stats.ttest_ind(x, y, alternative=side).pvalue,
    "welch": lambda x, y, side: stats.ttest_ind(x, y, equal_var=False, alternative=side).pvalue,
    "mann_whitney": lambda x, y, side: stats.mannwhitneyu(x, y, alternative=side).pvalue,
    "ks": lambda x, y, side: (
        stats.ks_2samp(x, y, alternative={"greater": "less", "less": "greater"}.get(side, side)).pvalue
    ),
    "variance": f_test,
}


def samples(random):
    """Two groups with two columns, with or without ties, and sizes on both sides of the exact tests' bounds."""
    generator, sizes = np.random.default_rng(random.getrandbits(32)), random.choices([4, 7, 9, 20, 60], k=2)
    values = generator.normal(0.3, 3, (2, sum(sizes))).round(random.choice([0, 9]))
    values[:, [0, 1, -2, -1]] = [[9, -8, 11, -10], [-7, 12, 13, -15]]
    model = pltr.Model(R={"g": np.repeat(["x", "y"], sizes), "v": values[0], "w": values[1], "high": values[0] > 0})
    return model, *np.split(values, sizes[:1], axis=1)


def p(model, formula):
    value = model.eval(formula)
    assert (value.lower, value.upper) == (pytest.approx(1 - value.evidence[0].p_value), 1)
    return pytest.approx(value.evidence[0].p_value, rel=1e-7, abs=1e-14)


@pytest.mark.filterwarnings("ignore:ks_2samp")
@pytest.mark.parametrize("test", TWO_SAMPLES)
@settings(max_examples=40)
@given(random=generate.randoms)
def test_two_samples_agree_with_scipy(test, random):
    (model, x, y), sign = samples(random), random.choice(list(SIDES))
    delta = 0 if test == "variance" else random.choice([0, 0.5])
    moved = (x[0], y[0] - delta) if sign == "<" else (x[0] - delta, y[0])
    assert TWO_SAMPLES[test](*moved, SIDES[sign]) == p(model, f"{X}[v] {sign}[{test}, delta = {delta}] {Y}[v]")


@settings(max_examples=30)
@given(random=generate.randoms)
def test_the_other_designs_agree_with_scipy(random):
    (model, x, y), sign = samples(random), random.choice(list(SIDES))
    side, (v, w) = SIDES[sign], x
    direction = {">": ', side = "positive"', "<": ', side = "negative"', "!=": ""}[sign]
    shares = [[(each[0] > 0).sum(), (each[0] <= 0).sum()] for each in (x, y)]
    wanted = {
        f"{X}[v] {sign}[paired_t] {X}[w]": stats.ttest_rel(v, w, alternative=side).pvalue,
        f"{X}[v] {sign}[wilcoxon] {X}[w]": stats.wilcoxon(v, w, alternative=side).pvalue,
        f"{X}[v] {sign}[wilcoxon] 1": stats.wilcoxon(v - 1, alternative=side).pvalue,
        f"{X}[v] {sign}[t] 1": stats.ttest_1samp(v, 1, alternative=side).pvalue,
        f"{X}[v] {sign}[z] -1": normal((v.mean() + 1) / stats.sem(v), side),
        f"correlated[pearson{direction}]({X}[v], {X}[w])": stats.pearsonr(v, w, alternative=side).pvalue,
        f"correlated[spearman{direction}]({X}[v], {X}[w])": stats.spearmanr(v, w, alternative=side).pvalue,
        f"correlated[kendall{direction}]({X}[v], {X}[w])": stats.kendalltau(v, w, alternative=side).pvalue,
        f"differs[anova]({X}[v], {Y}[v], {Y}[w])": stats.f_oneway(v, *y).pvalue,
        f"differs[kruskal]({X}[v], {Y}[v], {Y}[w])": stats.kruskal(v, *y).pvalue,
        "dependent[chi2](R[g], R[high])": stats.chi2_contingency(shares, correction=False).pvalue,
        f"{X}[high] !=[proportion] {Y}[high]": stats.chi2_contingency(shares, correction=False).pvalue,
        f"{X}[v] !=[hotelling] {Y}[v]": stats.ttest_ind(v, y[0]).pvalue,
    }
    for formula, expected in wanted.items():
        assert expected == p(model, formula), formula


def test_the_evidence_counts_the_rows_left_out():
    model = pltr.Model(R={"A": [True, True, True, None, False, False, False], "x": [1, 3, None, 9, 0, 1, 2]})
    evidence = model.eval("R(A)[x] >[welch] R(not A)[x]").evidence[0]
    assert (evidence.sizes, evidence.left_out, evidence.estimate) == ([2, 3], [2, 1], 1)
    assert evidence.effect_size == pytest.approx(1 / np.sqrt(4 / 3))


@pytest.mark.parametrize(("values", "reason"), [([0.1] * 6, "no variance"), ([1, None, None, 1, 2, 3], "too few rows")])
def test_nothing_is_known_where_a_test_is_undefined(values, reason):
    value = pltr.Model(R={"A": [True] * 3 + [False] * 3, "x": values}).eval("R(A)[x] >[welch] R(not A)[x]")
    assert (value.lower, value.upper) == (0, 1)
    assert reason in value.evidence[0].reason


def test_the_logarithm_of_a_p_value_that_underflows():
    evidence = pltr.Model(R={"x": np.linspace(9, 11, 2001)}).eval("R[x] >[t] 0").evidence[0]
    tail = mpmath.betainc(1000, 0.5, 0, 2000 / (2000 + mpmath.mpf(evidence.statistic) ** 2), regularized=True) / 2
    assert evidence.p_value == 0
    assert evidence.log10_p == pytest.approx(float(mpmath.log10(tail)), abs=0.01)


def test_a_user_registers_a_test(wages):
    wages.register("student", stats.ttest_ind)
    wages.register("plain", lambda x, y: stats.ttest_ind(x, y, alternative="greater").pvalue)
    wages.register("broken", lambda x, y: 7)
    for sign in SIDES:
        formula = f'R(gender = "male")[wage] {sign}[TEST, delta = 2] R(gender = "female")[wage]'
        assert (
            p(wages, formula.replace("TEST", "t")) == wages.eval(formula.replace("TEST", "student")).evidence[0].p_value
        )
        assert (
            p(wages, formula.replace("TEST", "t")) == wages.eval(formula.replace("TEST", "plain")).evidence[0].p_value
        )
    with pytest.raises(pltr.PltrError, match="which is no p-value"):
        wages.eval("broken(R[age], R[wage])")


def test_a_registered_test_keeps_its_statistic(wages):
    wages.register("student", stats.ttest_ind)
    own, built_in = (wages.eval(f"R[age] <[{test}] R[wage]").evidence[0] for test in ("student", "t"))
    assert own.statistic == pytest.approx(built_in.statistic)


@settings(max_examples=60)
@given(random=generate.randoms)
def test_fishers_exact_test_agrees_with_scipy(random):
    most = random.choice([3, 12, 400])
    a, b, c, d = random.randint(1, most), random.randint(0, most), random.randint(0, most), random.randint(1, most)
    hit = np.repeat([True, False, True, False], [a, b, c, d])
    model = pltr.Model(R={"g": np.repeat(["x", "y"], [a + b, c + d]), "hit": hit})
    for sign, side in SIDES.items():
        expected = stats.fisher_exact([[a, b], [c, d]], alternative=side).pvalue
        assert expected == p(model, f"{X}[hit] {sign}[fisher] {Y}[hit]")


@pytest.mark.parametrize(
    "formula",
    [
        *(f"{X}[v] >[{test}, delta = DELTA] {Y}[v]" for test in ("ks", "mann_whitney")),
        *(f"R[v] >[{test}, delta = DELTA] R[w]" for test in ("wilcoxon", "paired_t")),
        "R[v] >[wilcoxon] R[w]",
        "R[v] >[wilcoxon] DELTA",
    ],
)
@pytest.mark.parametrize("delta", [1, 3, 11])
def test_decimals_give_what_whole_numbers_give(formula, delta):
    v, w = np.random.default_rng(delta).integers(0, 12, (2, 400))
    v[:200] += delta
    whole, decimal = (pltr.Model(R={"g": ["x"] * 200 + ["y"] * 200, "v": v / k, "w": w / k}) for k in (1, 10))
    expected = whole.eval(formula.replace("DELTA", str(delta))).evidence[0].p_value
    assert expected == p(decimal, formula.replace("DELTA", str(delta / 10)))


def test_a_constant_decimal_difference_has_no_variance():
    model = pltr.Model(R={"x": np.arange(1, 40) / 10, "y": np.arange(39) / 10})
    assert model.eval("R[x] >[paired_t] R[y]").evidence[0].p_value is None


@pytest.mark.parametrize("level", [0, 10**3, 10**7, 10**12])
@pytest.mark.parametrize("shift", [0, 3, 10**6])
def test_a_paired_test_of_decimals_is_that_of_their_whole_hundredths(level, shift):
    before, change = np.random.default_rng(0).integers(-50, 50, (2, 60))
    change[-1] -= change.sum()
    x, y = level + before + change + shift, level + before
    found = pltr.Model(R={"x": x / 100, "y": y / 100}).eval("R[x] >[paired_t] R[y]").evidence[0]
    assert found.statistic == pytest.approx(stats.ttest_1samp(change + shift, 0).statistic, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("test", [*TWO_SAMPLES, "fisher", "proportion"])
def test_less_is_reported_in_the_order_written(test):
    model, x, y = samples(Random(1))
    column = "high" if test in ("fisher", "proportion") else "v"
    less, greater, mirrored = (
        model.eval(f"{one}[{column}] {sign}[{test}] {other}[{column}]").evidence[0]
        for one, sign, other in ((X, "<", Y), (X, ">", Y), (Y, ">", X))
    )
    assert less.sizes == [len(x[0]), len(y[0])] != mirrored.sizes
    assert (less.estimate, less.p_value) == (greater.estimate, pytest.approx(mirrored.p_value))
    assert test == "ks" or less.statistic == greater.statistic


def test_an_interaction_is_a_difference_of_differences():
    random = np.random.default_rng(3)
    cells = [random.normal(k * k / 4, k + 1, size) for k, size in enumerate((9, 14, 30, 6))]
    model = pltr.Model(R={"k": np.repeat([0, 1, 2, 3], [9, 14, 30, 6]), "v": np.concatenate(cells)})
    estimate = cells[0].mean() - cells[1].mean() - cells[2].mean() + cells[3].mean()
    parts = [stats.sem(cell) ** 2 for cell in cells]
    df = sum(parts) ** 2 / sum(part**2 / (len(cell) - 1) for part, cell in zip(parts, cells, strict=True))
    terms = ", ".join(f"R(k = {k})[v]" for k in range(4))
    assert stats.t.sf(estimate / sum(parts) ** 0.5, df) == p(model, f'interacts[welch, side = "positive"]({terms})')
    with pytest.raises(pltr.PltrError, match="4"):
        model.eval("interacts[welch](R[v], R[v])")


def test_confidence_intervals_agree_with_scipy():
    model, (v, w), (y, _) = samples(Random(1))
    wanted = {
        f"{X}[v] <[welch] {Y}[v]": stats.ttest_ind(v, y, equal_var=False),
        f"{X}[v] >[t, delta = 1] {Y}[v]": stats.ttest_ind(v, y),
        f"{X}[v] >[t] 3": stats.ttest_1samp(v, 3),
        f"{X}[v] >[paired_t] {X}[w]": stats.ttest_rel(v, w),
        f"correlated[pearson]({X}[v], {X}[w])": stats.pearsonr(v, w),
    }
    for formula, result in wanted.items():
        evidence = model.eval(formula).evidence[0]
        limits = evidence.atom.predicate.interval(evidence.outcome, evidence.sizes, 0.9)
        assert limits == pytest.approx(tuple(result.confidence_interval(0.9))), formula


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        (f"{X}[v] >[variance] {Y}[v]", 1),
        (f"{X}[v] >[mann_whitney] {Y}[v]", stats.norm.cdf(0.5**0.5)),
        (f"{X}[high] >[fisher] {Y}[high]", stats.norm.cdf(1) - 0.5),
        (f"correlated[spearman]({Y}[v], {Y}[sum])", 6 / np.pi * np.arcsin(0.5**1.5)),
        (f"correlated[kendall]({Y}[v], {Y}[sum])", 0.5),
    ],
)
def test_the_other_intervals_cover_the_truth(formula, truth):
    random, covered, inside = np.random.default_rng(0), [], np.arange(140) < 60
    for _ in range(80):
        v, noise = random.normal(inside, size=(2, 140))
        model = pltr.Model(R={"g": np.where(inside, "x", "y"), "v": v, "sum": v + noise, "high": v > 0})
        evidence = model.eval(formula).evidence[0]
        low, high = evidence.atom.predicate.interval(evidence.outcome, evidence.sizes, 0.7)
        covered.append(low <= truth <= high)
    assert 0.55 <= np.mean(covered) <= 0.9


def test_a_p_value_of_zero_is_told_from_one_that_is_too_small_for_a_float():
    constant = pltr.Model(R={"g": ["x"] * 3 + ["y"] * 3, "v": [0, 1, 2, 5, 5, 5]})
    assert "p = 0" in repr(constant.eval(f"{X}[v] >[variance] {Y}[v]"))
    apart = pltr.Model(R={"g": ["x"] * 500 + ["y"] * 500, "v": [100, 101] * 250 + [0, 1] * 250})
    assert "p < 1e-" in repr(apart.eval(f"{X}[v] >[welch] {Y}[v]"))
