"""`arules_measures.csv` has what `interestMeasure` of arules 1.7 gives on three four-fold tables."""

import csv
from pathlib import Path

import numpy as np
import pytest

import pltr

HEADER, *ROWS = csv.reader(Path(__file__).with_name("arules_measures.csv").read_text().splitlines())
TABLES = [list(map(int, cells.split())) for cells in HEADER[1:]]


def measured(name, table):
    model = pltr.Model(R={"x": np.repeat([True, True, False, False], table), "y": np.repeat([True, False] * 2, table)})
    return model.eval(f"R{{x ~[{name} > 0] y}}").evidence[0].measures[name][0]


@pytest.mark.parametrize("row", [row for row in ROWS if row[0] != "collective_strength"], ids=lambda row: row[0])
def test_a_measure_agrees_with_arules(row):
    assert [measured(row[0], table) for table in TABLES] == pytest.approx(
        list(map(float, row[1:])), rel=1e-9, abs=1e-12
    )


def test_collective_strength_is_that_of_aggarwal_and_yu():
    """The formula in arules is not 1 where the sides are independent, so it is not followed."""
    for a, b, c, d in [*TABLES, (2, 4, 3, 6)]:
        n = a + b + c + d
        violations, expected = (b + c) / n, ((a + b) * (b + d) + (c + d) * (a + c)) / n**2
        assert measured("collective_strength", [a, b, c, d]) == pytest.approx(
            (1 - violations) / (1 - expected) * expected / violations
        )
