import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import pltr

PAIRS = "R(?u)[wage] >[welch] R(?v)[wage] where ?u, ?v = pairs(occupation)"
MEN, WOMEN = 'R(gender = "male")[wage]', 'R(gender = "female")[wage]'


def groups(test, **samples):
    table = {
        "g": [name for name, values in samples.items() for _ in values],
        "x": [x for values in samples.values() for x in values],
    }
    return (
        pltr.Model(R=table)
        .mine(f'R(?u)[x] >[{test}] R(?v)[x] where ?u, ?v = pairs(g) with correction = "none"')
        .order()
    )


def test_joint_truth_is_the_safe_conjunction(wages):
    rules = wages.mine(PAIRS + ' with correction = "none", level = 0.8')
    assert rules.joint().lower == pytest.approx(wages.eval(" and ".join(rule.formula for rule in rules)).lower)
    subset = rules.largest_subset(0.99)
    assert subset.joint().lower >= 0.99 > rules.top(len(subset) + 1).joint().lower


def test_the_hasse_diagram_stands_for_just_the_rules(wages):
    order = wages.mine(PAIRS).order()
    assert order.is_transitive and len(order.greater) == 9
    closure = set(order.covers) | {(x, z) for (x, y), (u, z) in itertools.product(order.covers, repeat=2) if y == u}
    assert closure == set(order.greater) and len(order.covers) < 9


def test_a_missing_link_is_marked():
    order = groups("welch", a=[5.0, 7], b=[-2.5, 7.66] * 7, c=[-0.1, 0.1] * 5)
    assert (set(order.covers), order.missing) == ({("a", "b"), ("b", "c")}, [("a", "c")])
    assert "style=dashed" in order.to_dot() and "no rule" in order.to_svg()


def test_a_cycle_is_marked():
    order = groups("mann_whitney", a=[2, 4, 9] * 60, b=[1, 6, 8] * 60, c=[3, 5, 7] * 60)
    assert (order.cycles, len(order.covers)) == ([["a", "b", "c"]], 3)
    assert "form a cycle" in order.to_svg()


def test_the_lattice_has_every_concept(wages):
    order = wages.mine(PAIRS).order()
    subsets = (set(each) for size in range(7) for each in itertools.combinations(order.groups, size))
    intents = {frozenset(y for y in order.groups if all((x, y) in order.greater for x in each)) for each in subsets}
    assert {frozenset(concept.lesser) for concept in order.lattice().concepts} == intents


def test_pictures_keep_a_user_s_text_as_text(tmp_path):
    order = groups("welch", **{"<b>$x_": [9.0, 10, 11], "a & b": [1.0, 2, 3]})
    assert {"<b>$x_", "a & b"} <= set(ElementTree.fromstring(order.to_svg()).itertext())
    order.lattice().save(tmp_path / "lattice.png")
    assert (tmp_path / "lattice.png").read_bytes().startswith(b"\x89PNG")


def test_the_laws_of_built_in_tests():
    model = pltr.Model()
    assert list(model.laws("z").answers.values()) == ["proved"] * 4
    assert list(model.laws("welch").answers.values()) == ["proved"] * 3 + ["counter-example"]


def test_the_laws_of_a_user_s_test_are_tried():
    model = pltr.Model()
    model.register("medians", lambda x, y: 0.5 - np.arctan(np.median(x) - np.median(y)) / np.pi)
    model.register("biased", lambda x, y: 0.01 if x.max() > y.min() else 0.9)
    assert model.laws("medians", timeout=0.4).answers["mirror"].startswith("no counter-example in")
    assert model.laws("biased", timeout=2).answers["mirror"] == "counter-example"


def test_the_largest_delta_is_the_end_of_the_confidence_interval(wages, wages_path):
    table = np.genfromtxt(wages_path, delimiter=",", names=True, dtype=None)
    men, women = (table["wage"][table["gender"] == gender] for gender in ("male", "female"))
    bound = stats.ttest_ind(men, women, equal_var=False, alternative="greater").confidence_interval(0.95).low
    assert (
        wages.largest_delta(f"{MEN} >[welch] {WOMEN}")
        == wages.largest_delta(f"{WOMEN} <[welch, delta = 1] {MEN}")
        == pytest.approx(bound)
    )
    curve = wages.delta_curve(f"{MEN} <[t] 12", [0, 2])
    assert curve.truths == pytest.approx([wages.eval(f"{MEN} <[t, delta = {delta}] 12").lower for delta in (0, 2)])


def test_planted_effects_are_seeded_and_of_the_size_asked():
    table = pltr.planted(40_000, {'g1 = "a"': 2}, noise="skewed", seed=3)
    assert np.array_equal(table["y"], pltr.planted(40_000, {'g1 = "a"': 2}, noise="skewed", seed=3)["y"])
    assert [table["y"][table["g1"] == name].mean() for name in "ab"] == pytest.approx([2, 0], abs=0.05)
