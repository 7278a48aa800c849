import csv
import datetime
import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pltr
from pltr.data import dates
from pltr.data.domains import Kind
from pltr.data.reading import delimited

HEADER = ["name", "age", "wage", "joined", "smoker", "zip"]
ROWS = [
    ["Ann, B.", "31", "1250.5", "2024-01-31", "true", "01234"],
    ["None", "45", "?", "2023-12-05", "false", "20500"],
    ["Cyd", "NA", "22.75", "2022-07-14", "true", ""],
]
CLEAN = {
    "name": ["Ann, B.", "None", "Cyd"], "age": [31, 45, None], "wage": [1250.5, None, 22.75],
    "joined": ["2024-01-31", "2023-12-05", "2022-07-14"], "smoker": [True, False, True],
    "zip": ["01234", "20500", None],
}  # fmt: skip


def written(rows=(HEADER, *ROWS), **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def changed(column, change, **dialect):
    k = HEADER.index(column)
    return written([HEADER, *([*row[:k], change(row[k]), *row[k + 1 :]] for row in ROWS)], **dialect)


def dated(pattern):
    return changed("joined", lambda text: datetime.date.fromisoformat(text).strftime(pattern))


def contents(model):
    def values(column):
        spelt = (
            column.domain.categories.__getitem__
            if column.domain.discrete
            else dates.spell
            if column.domain.kind is Kind.DATE
            else lambda x: x
        )
        return [
            spelt(x) if column.known is None or column.known[k] else None for k, x in enumerate(column.values.tolist())
        ]

    return {name: values(column) for name, column in model.scope.relations["R"].columns.items()}


@pytest.fixture(params=["tidied", "in place"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_SMALL", 10**5 if request.param == "tidied" else 0)

    def loaded(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return contents(pltr.Model().load("R", tmp_path / name, **options))

    return loaded


FORMS = {
    "clean": written(),
    "semicolons and decimal commas": changed("wage", lambda text: text.replace(".", ","), delimiter=";"),
    "grouped thousands": written().replace("1250.5", '"1,250.5"'),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "a byte order mark": "\ufeff" + written(),
    "CRLF": written(lineterminator="\r\n"),
    "CR": written(lineterminator="\r"),
    "no last line end": written().rstrip(),
    "spaces around cells": written([[f" {cell} " for cell in row] for row in (HEADER, *ROWS)]),
    "a space after each separator": written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "quoted numbers": written(quoting=csv.QUOTE_ALL),
    "empty rows": "\n" + written([HEADER, [], ROWS[0], [""] * 6, *ROWS[1:], []]),
    "a title": "Staff, May 1985\n\n" + written(),
    "a padded title": written([["Staff"] + [""] * 5, [""] * 6, HEADER, *ROWS], delimiter=";"),
    "a separator ending each line": written([[*row, ""] for row in (HEADER, *ROWS)]),
    "R's write.csv": written([["", *HEADER], *([k, *row] for k, row in enumerate(ROWS, 1))]),
    "R's write.table": written([HEADER, *([k, *row] for k, row in enumerate(ROWS, 1))], delimiter="\t"),
    "TRUE and False": written().replace("true", "TRUE").replace("false", "False"),
    **{
        pattern: dated(pattern)
        for pattern in ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_table(load, form):
    assert load(FORMS[form]) == CLEAN


def test_gzip(load):
    assert load(gzip.compress(written().encode()), "table.csv.gz") == CLEAN


AMBIGUOUS = {
    "day and month": ("d\n01/02/2024\n", "line 2, column `d`", {"dates": "dmy"}, {"d": ["2024-02-01"]}),
    "1,234": (
        'n,x\n7,a\n"1,234",b\n',
        'line 3, column `n`: the mark in "1,234"',
        {"decimal": "."},
        {"n": [7, 1234], "x": ["a", "b"]},
    ),
    "1.234 among semicolons": ("n;x\n1.234;a\n", "line 2, column `n`", {"decimal": ","}, {"n": [1234], "x": ["a"]}),
    "a stray word": (
        "n\n1\n\n2\nn/a\n",
        'line 5, column `n`: "n/a" stands among numbers',
        {"missing": "n/a"},
        {"n": [1, 2, None]},
    ),
    "a repeated name": (
        "x,x\n1,2\n",
        "line 1: the column name `x` is repeated",
        {"names": ["x", "y"]},
        {"x": [1], "y": [2]},
    ),
    "letter case": (
        "g\nMale\nMale\nmale\n",
        '"male" and "Male" differ only in letter case',
        {"case": "merge"},
        {"g": ["Male"] * 3},
    ),
    "not UTF-8": ("g\nplzeň\n".encode("cp1250"), "line 2: this is not UTF-8", {"encoding": "cp1250"}, {"g": ["plzeň"]}),
    "no header": (
        "1,2\n3,4\n",
        "line 1: this looks like data",
        {"header": False},
        {"column1": [1, 3], "column2": [2, 4]},
    ),
    "a short row": (
        "x,y\n1,2\n3,4\n5\n",
        "line 4: the header has 2 cells, but this has 1",
        {"footer": 1},
        {"x": [1, 3], "y": [2, 4]},
    ),
    "totals": (
        "g,n\na,1\nb,2\nTotal,3\n",
        "line 4: this looks like a row of totals",
        {"footer": 1},
        {"g": ["a", "b"], "n": [1, 2]},
    ),
}


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_an_ambiguous_file_names_the_place_the_cause_and_the_option(load, kind):
    content, message, options, table = AMBIGUOUS[kind]
    with pytest.raises(pltr.DataError, match=message) as caught:
        load(content)
    assert f"{next(iter(options))} = " in caught.value.hint
    assert load(content, **options) == table


@pytest.mark.parametrize(("late", "last"), [("34.7", 34.7), ("NA", None), ("007", "007")])
def test_a_cell_in_row_200_000_counts(tmp_path, late, last):
    (path := tmp_path / "long.csv").write_text("x,y\n" + "34,a\n" * 199_999 + f"{late},a\n")
    assert contents(pltr.Model(R=path))["x"][-1] == last


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook(tmp_path, suffix):
    frame = pd.DataFrame(CLEAN).assign(joined=lambda frame: pd.to_datetime(frame.joined))
    with pd.ExcelWriter(path := tmp_path / f"book.{suffix}", "odf" if suffix == "ods" else "openpyxl") as book:
        pd.DataFrame({"note": ["read me"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Staff", index=False, startrow=2, startcol=1)
    with pytest.raises(pltr.DataError, match="2 sheets: About, Staff"):
        pltr.Model(R=path)
    assert (
        contents(pltr.Model().load("R", path, sheet="Staff"))
        == contents(pltr.Model().load("R", path, sheet=2))
        == CLEAN
    )


@pytest.mark.parametrize("kind", ["dict", "pandas", "polars", "arrow", "parquet"])
def test_a_typed_table(kind, tmp_path):
    table = CLEAN | {"joined": list(map(datetime.date.fromisoformat, CLEAN["joined"]))}
    pl.DataFrame(table).write_parquet(path := tmp_path / "table.parquet")
    sources = {
        "dict": table,
        "pandas": pd.DataFrame(table),
        "polars": pl.DataFrame(table),
        "arrow": pa.table(table),
        "parquet": path,
    }
    assert contents(pltr.Model(R=sources[kind])) == CLEAN


def test_a_frame_keeps_its_order_of_categories_and_is_not_shared():
    bands = ["<10", "10-20", ">30"]
    frame = pd.DataFrame({"x": pd.Categorical([">30", None, "<10"], bands, ordered=True), "y": [1.0, np.nan, 3.0]})
    for table in frame, pl.from_pandas(frame).cast({"x": pl.Enum(bands)}), pa.table(frame):
        domain = pltr.Model(R=table).scope.schemas["R"]["x"]
        assert (domain.kind, domain.categories, domain.optional) == (Kind.ORDINAL, tuple(bands), True)
    before, model = frame.copy(), pltr.Model(R=frame)
    model.run("derive R.y = y + 1\nderive R.z = cut(y, bins = 2)")
    assert frame.equals(before)
    frame.iloc[0, 0] = "<10"
    assert contents(model)["x"] == [">30", None, "<10"]


def test_baskets_from_lines_and_from_a_long_table(tmp_path):
    (lines := tmp_path / "shop.basket").write_text("milk, rye bread,milk\n\nmilk\r\n")
    (long := tmp_path / "long.csv").write_text("receipt;article\n7;milk\n8;milk\n7;rye bread\n7;milk\n")
    for model in pltr.Model(R=lines), pltr.Model().load("R", long, basket="receipt", item="article"):
        assert contents(model) == {"milk": [True, True], "rye bread": [True, False]}


def test_points_beside_quoted_decimal_commas_may_group_thousands(tmp_path):
    (path := tmp_path / "table.csv").write_text('x,y\n"5,1",43.190\n"4,95",70.338\n')
    with pytest.raises(pltr.DataError, match="may group thousands"):
        pltr.Model(R=path)
    assert pltr.Model().load("R", path, decimal=",").eval("sum(R[y]) = 113528").lower == 1


@pytest.mark.parametrize(("late", "kind"), [("007", "category"), ('"007"', "category"), ("NA", "int"), ("0.5", "real")])
def test_a_late_cell_decides_the_type_of_a_large_file(tmp_path, late, kind):
    (path := tmp_path / "table.csv").write_text("x,y\n" + "10,1\n" * 100_000 + f"{late},2\n")
    model = pltr.Model(R=path)
    assert model.scope.schemas["R"]["x"].kind.value == kind
    assert model.eval("sum(R[y]) = 100002").lower == 1


@pytest.mark.parametrize(("late", "unknown"), [("FALSE", 0), ("", 1), ("NA", 1)])
def test_late_cells_among_truth_values(tmp_path, late, unknown):
    (path := tmp_path / "table.csv").write_text("x,y\n" + "True,1\n" * 100_000 + f"{late},2\n")
    model = pltr.Model(R=path)
    assert model.eval(f"count(R(x and y < 2)) = 100000 and count(R(missing(x))) = {unknown}").lower == 1


@pytest.mark.parametrize("late", ["t", "yes"])
def test_a_late_word_makes_truth_values_categories(tmp_path, late):
    (path := tmp_path / "table.csv").write_text("x,y\n" + "true,1\n" * 100_000 + f"{late},2\n")
    assert set(pltr.Model(R=path).scope.schemas["R"]["x"].categories) == {"true", late}
