"""Observed counts, secured truth, and the rules in between."""

import pytest

import pltr

SEARCHES = [
    "R{{?x ~[{}] high}} where ?x = conj(g, band, both(A), length = 1..2)",
    "{} where ?c = conj(g, band, both(A), length = 1..2)",
]
FILTERS = [
    (0, "a >= 1", each, each)
    for each in ("confidence >= 0.5", "lift > 1.2 and a >= 5", "not lift > 1", "a >= 12 or b <= 2", "odds_ratio > 2")
] + [
    (1, "count(R(?c)) >= 1", "count <= 20", "count(R(?c)) <= 20"),
    (1, "mean(R(?c)[x]) > -9", "mean > 0.1", "mean(R(?c)[x]) > 0.1"),
]


def fillings(rules):
    return sorted(rule.get("?x", rule.get("?c")) for rule in rules)


@pytest.mark.parametrize("mode", ["secured", "optimistic", "delete", "ignore"])
@pytest.mark.parametrize(("search", "weak", "condition", "formula"), FILTERS)
def test_filter_agrees_with_mine(table, mode, search, weak, condition, formula, tmp_path):
    data = table(0, gaps=0.05)
    data["x"] = [x or 0.0 for x in data["x"]]
    model = pltr.Model(R=data)
    model.run(f'derive R.band = cut(x, quantiles = 3)\nlet high = y > 0.3\nset missing = "{mode}"')
    every, expected = (
        model.mine(SEARCHES[search].format(weak)),
        model.mine(SEARCHES[search].format(f"{weak} and ({formula})")),
    )
    every.export(tmp_path / "rules.parquet")
    for rules in [every] if "mean" in condition else [every, pltr.load_rules(tmp_path / "rules.parquet")]:
        kept = rules.filter(condition)
        assert 0 < len(kept) < len(rules) and fillings(kept) == fillings(expected)
        assert fillings(kept.undecided) == fillings(expected.undecided)


def test_the_undecided_rules_are_true_when_deleted_and_open_when_secured(model, query):
    rules = model.mine(query)
    deleting = pltr.Model()
    deleting.scope = model.scope
    deleting.run('set missing = "delete"')
    expected = [rule for rule in deleting.mine(query) if (x := model.eval(rule.formula)).lower == 0 and x.upper == 1]
    assert [rule | {"lower": 0, "upper": 1} for rule in expected] == list(rules.undecided)
    assert rules.to_json()["undecided"] == len(expected) and ("open to missing values" in repr(rules)) == bool(expected)


def test_a_risk_factor_with_a_symptom_that_is_often_unrecorded():
    symptom = [True] * 24 + [False] * 200 + [None] * 70
    model = pltr.Model(R={"symptom": symptom, "died": [True] * 23 + [False] * 151 + [True] * 50 + [False] * 70})
    rules = model.mine("R{?x ~[founded_implication(0.8, 10)] died} where ?x = symptom")
    [rule] = rules.undecided
    assert (len(rules), rule.a, rule.b, rule.unknown, rule.lower, rule.upper) == (0, 23, 1, 70, 0, 1)
    assert "1 rule open to missing values" in repr(rules) and "depends on the missing values" in rule.sentence()
    every = model.mine("R{?x ~[a >= 10] died} where ?x = symptom")
    assert len(every.filter("lift < 1")) == 0 == len(every.filter("lift < 1").undecided)
    assert len(every.filter("lift > 2").undecided) == 1 == len(rules.undecided.filter("lift > 2"))


def test_a_comparison_of_means_is_left_open_by_one_missing_value():
    model = pltr.Model(R={"g": list("uuuvv"), "y": [5.0, 6, None, 1, 2]})
    rules = model.mine("mean(R(?u)[y]) > mean(R(?v)[y]) where ?u, ?v = pairs(g)")
    assert len(rules) == 0 and [(rule.mean, rule.mean2) for rule in rules.undecided] == [(5.5, 1.5)]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("R{?x ~[supported_implication(60, 30)] ?y} where ?x = *, ?y = *", "for 60% write 0.6"),
        ("R{?x ~[a >= 600] ?y} where ?x = *, ?y = *", "the table has 534 rows"),
        ("R{?x ~[founded_implication(0.99, 300)] ?y} where ?x = *, ?y = *", "323"),
        ("R{?x ~[founded_implication(0.5, 500)] ?y} where ?x = *, ?y = *", "none meets `a >= 500`"),
        ("count(R(?c)) >= 500 where ?c = conj(*)", 'ethnicity = "cauc"'),
        ("mean(R(?c)[wage]) > 20 and count(R(?c)) >= 50 where ?c = occupation", "management"),
        ("mean(R(?c)[wage]) < 2 where ?c = occupation", "services"),
        ("mean(R(?u)[age]) > 2 * mean(R(?v)[age]) where ?u, ?v = pairs(married)", "the nearest"),
        (
            "R(?u)[wage] >[welch] R(?v)[wage] where ?u, ?v = pairs(ethnicity) with level = 0.999",
            "no test is significant",
        ),
        ("R{?x ~[fisher(0.0001)] ?y} where ?x = region, ?y = married", "the nearest"),
        ("count(R(?c)) >= 1 where ?c = conj(gender, length = 2)", "too few for its `length`"),
    ],
)
def test_an_empty_result_says_why(wages, query, words):
    rules = wages.mine(query)
    assert len(rules) == 0 and words in repr(rules).split("\n", 1)[1] and rules.to_json()["remarks"]


@pytest.mark.parametrize("options", ["", 'with only = "covering", top = 5'])
def test_a_filter_adds_to_the_open_rules_and_keeps_their_formulas(model, options):
    rules = model.mine(f"R{{?x ~[confidence >= 0.6 and a >= 5] high}} where ?x = conj(g, A, band) {options}")
    before = {rule.formula: rule.a for rule in (*rules, *rules.undecided)}
    after = {rule.formula: rule.a for rule in rules.filter(f"d <= {max(rules.measure('d'))}").undecided}
    assert after.items() <= before.items() and set(after) & set(map(str, rules)) and set(after) - set(map(str, rules))


@pytest.mark.parametrize(
    ("quantifier", "options"),
    [
        ("fisher(0.05)", ""),
        ("chi_square(0.05)", "with permutations = 99"),
        ("fisher(0.05)", 'with correction = "none"'),
        ("founded_implication(0.6, 5)", 'with only = "improving"'),
        ("founded_implication(0.6, 5)", "with top = 20, overlap = 0.9, by = a"),
    ],
)
def test_each_kind_of_search_finds_its_undecided_rules(table, quantifier, options):
    secured, deleting = (pltr.Model(R=table(1, rows=400, gaps=0.15)) for _ in range(2))
    deleting.run('set missing = "delete"')
    query = f"R{{?x ~[{quantifier}] B}} where ?x = conj(g, A, thresholds(x), length = 1..2) {options}"
    values = {rule.formula: secured.eval(rule.formula) for rule in deleting.mine(query)}
    expected = [formula for formula, value in values.items() if (value.lower, value.upper) == (0, 1)]
    assert expected and [rule.formula for rule in secured.mine(query).undecided] == expected


@pytest.mark.parametrize(
    ("condition", "has_some"),
    [
        ("and count(R(?c)) >= 20", False),
        ("and count(R(?c)) <= 90", True),
        ("and mean(R(?c)[y]) > 0.3", True),
        ("and count(R(?c)) <= 90 or count(R(?c)) <= 5", True),
    ],
)
def test_a_search_with_a_test_finds_its_undecided_rules(table, condition, has_some):
    secured, deleting = (pltr.Model(R=table(1, rows=400, gaps=0.15)) for _ in range(2))
    deleting.run('set missing = "delete"')
    query = f"R(?c)[y] >[welch] R(not ?c)[y] {condition} where ?c = conj(g, A, thresholds(x), length = 1..2)"
    values = {rule.formula: secured.eval(rule.formula) for rule in deleting.mine(query)}
    expected = [formula for formula, value in values.items() if value.lower == 0 < value.upper]
    assert values and bool(expected) == has_some
    assert [rule.formula for rule in secured.mine(query).undecided] == expected


def test_a_rule_that_missing_values_could_push_past_the_corrected_level_is_undecided(table):
    secured, deleting = (pltr.Model(R=table(1, rows=400, gaps=0.02)) for _ in range(2))
    deleting.run('set missing = "delete"')
    space = "conj(g, A, intervals(x, quantiles = 40), thresholds(y, quantiles = 40), length = 1..3)"
    query = f"R{{?x ~[fisher(0.05)] B}} where ?x = {space}"
    rules, on_known_rows = secured.mine(query), deleting.mine(query)
    assert rules.correction == "bonferroni"
    assert sorted([*fillings(rules), *fillings(rules.undecided)]) == fillings(on_known_rows)
    assert any(secured.eval(rule.formula).lower == 1 for rule in rules.undecided[:200])
