import csv
import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pltr

QUERY = "R{?x ~[founded_implication(0.7, 40)] ?y} where ?x = conj(*, length = 0..2), ?y = *"


def test_csv_and_json_lines_hold_every_rule(wages, tmp_path):
    rules = wages.mine(QUERY)
    rules.export(tmp_path / "rules.csv")
    rules.export(tmp_path / "rules.jsonl")
    assert [row["formula"] for row in csv.DictReader((tmp_path / "rules.csv").read_text().splitlines())] == [
        rule.formula for rule in rules
    ]
    assert list(map(json.loads, (tmp_path / "rules.jsonl").read_text().splitlines())) == list(rules)


def test_no_cell_of_a_csv_file_is_a_formula(tmp_path):
    model = pltr.Model(R={"=1+1": [1.0, 2, 3], "g": ["=2+2", "=2+2", "@x"]})
    model.mine("-mean(R(?c)[?y]) < 0 where ?c = g, ?y in [`=1+1`] with by = -mean").export(tmp_path / "rules.csv")
    header, *rows = csv.reader((tmp_path / "rules.csv").read_text().splitlines())
    assert rows[0][2] == "'=1+1"
    assert not any(cell.startswith(("=", "-", "@")) for cell in [*header, *(cell for row in rows for cell in row[:3])])


def test_an_exported_script_runs_from_its_own_folder(wages, tmp_path):
    wages.run('derive R.band = cut(age, bins = 3)\nlet Q = R(age > 20)\nset missing = "ignore"')
    rules = wages.mine(QUERY.replace("R{", "Q{"))
    rules.export(tmp_path / "rules.pltr")
    assert [(value.formula, value.lower) for value in pltr.Model().run(tmp_path / "rules.pltr")] == [
        (rule.formula, 1) for rule in rules
    ]


@pytest.mark.parametrize(
    "query", [QUERY + " with by = own", "R(?u)[wage] >[welch] R(?v)[wage] where ?u, ?v = pairs(occupation)"]
)
def test_parquet_loads_again(wages, tmp_path, query):
    wages.run('let women = R(gender = "female")\nmeasure own = a - b')
    rules = wages.mine(query)
    rules.export(tmp_path / "rules.parquet")
    loaded = pltr.load_rules(tmp_path / "rules.parquet")
    assert loaded.to_json() == rules.to_json()
    assert repr(loaded.top(3)) == repr(rules.top(3))


def test_a_saved_rule_set_finds_its_data_after_they_move_together(tmp_path):
    (folder := tmp_path / "private").mkdir()
    (folder / "table.csv").write_text("g,h\nu,v\n")
    pltr.Model(R=folder / "table.csv").mine("count(R(?c)) > 0 where ?c = g").export(folder / "rules.parquet")
    assert b"private" not in (folder / "rules.parquet").read_bytes()
    pltr.load_rules(folder.rename(tmp_path / "moved") / "rules.parquet").export(tmp_path / "rules.pltr")
    assert [value.lower for value in pltr.Model().run(tmp_path / "rules.pltr")] == [1]


def test_a_rule_set_of_format_version_1_opens():
    rules = pltr.load_rules(Path(__file__).with_name("version-1.parquet"))
    assert [(rule["?x"], rule.a, rule.own) for rule in rules.filter("own > 0")] == [('g = "u"', 2, 2)]


def test_another_parquet_file_is_no_rule_set(wages, tmp_path):
    wages.mine(QUERY).to_polars().write_parquet(tmp_path / "plain.parquet")
    with pytest.raises(pltr.DataError, match="not a rule set"):
        pltr.load_rules(tmp_path / "plain.parquet")


def test_pmml_holds_the_items_and_measures(wages, tmp_path):
    rules = wages.mine(QUERY)
    rules.export(tmp_path / "rules.pmml")
    model = ElementTree.parse(tmp_path / "rules.pmml").find("{*}AssociationModel")
    items = {item.get("id"): item.get("value") for item in model.findall("{*}Item")}
    sets = {each.get("id"): {items[ref.get("itemRef")] for ref in each} for each in model.findall("{*}Itemset")}
    found = [
        (sets[rule.get("antecedent")], float(rule.get("confidence"))) for rule in model.findall("{*}AssociationRule")
    ]
    assert found == [
        (set(rule["?x"].replace(' = "', "=").replace('"', "").split(" and ")) - {"true"}, rule.confidence)
        for rule in rules
    ]


@pytest.mark.skipif("PLTR_RSCRIPT" not in os.environ, reason="PLTR_RSCRIPT does not name an Rscript that has arules")
def test_arules_reads_the_pmml(wages, tmp_path):
    rules = wages.mine(QUERY)
    rules.export(path := tmp_path / "rules.pmml")
    code = f"library(arules); r <- read.PMML('{path}'); cat(length(r), sum(size(r)), sum(quality(r)$lift))"
    printed = subprocess.run(
        [os.environ["PLTR_RSCRIPT"], "-e", code], capture_output=True, text=True, check=True
    ).stdout
    literals = sum(rule.formula.count(' = "') for rule in rules)
    assert list(map(float, printed.split())) == pytest.approx(
        [len(rules), literals, rules.measure("lift").sum()], rel=1e-6
    )


@pytest.mark.parametrize(
    "query",
    [
        QUERY.replace("?y = *", "?y = negated(*)"),
        QUERY.replace("conj", "disj"),
        QUERY.replace("R{", "R(age > 30){"),
        "count(R(?c)) > 9 where ?c = *",
    ],
)
def test_a_refused_export_leaves_the_old_file(wages, tmp_path, query):
    (path := tmp_path / "rules.pmml").write_text("old")
    with pytest.raises(pltr.DataError, match="PMML cannot express"):
        wages.mine(query).export(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("rules.pmml", "old")]
