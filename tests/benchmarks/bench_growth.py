"""Each job on 5M rows, beside ten times its time on 0.5M. A ratio of 0.83 is twelve times the time."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import pltr
from tests.benchmarks import tables
from tests.benchmarks.harness import Timing, best, peak_megabytes

CEDENTS = "conj(q0, q2, q3, q4, q5, q6, q7, q8, length = 1..3)"
GROUPS = f"and count(R(?c)) >= LEAST where ?c = {CEDENTS}"
SCRIPTS = {
    "Evaluate a rule": 'R{q0 = "v0" and y > 50 ~[founded_lift(1.1, LEAST)] q1 = "v0"}',
    "Evaluate Welch's test": 'R(q1 = "v0")[y] >[welch] R(q1 = "v1")[y]',
    "Evaluate Mann-Whitney's test": 'R(q1 = "v0")[y] >[mann_whitney] R(q1 = "v1")[y]',
    "Mine 4ft rules": f"mine R{{?x ~[founded_implication(0.6, LEAST)] ?y}} where ?x = {CEDENTS}, ?y = one_of(q1, q9)",
    "Mine itemsets": "mine count(R(?s)) >= LEAST where ?s = conj(*)",
    "Mine couples": f"mine lift(R(?u){{?c, y > 60}}) > 1.2 * lift(R(?v){{?c, y > 60}}) {GROUPS}, ?u, ?v = pairs(q1)",
    "Mine Welch tests": f"mine R(?c)[y] >[welch] R(not ?c)[y] {GROUPS}",
    "Mine Mann-Whitney tests": f"mine R(?c)[y] >[mann_whitney] R(not ?c)[y] {GROUPS}",
    "Mine correlations": f"mine correlated[pearson](R(?c)[y], R(?c)[z]) {GROUPS}",
}


def times(rows, path):
    pl.from_pandas(tables.survey(rows, seed=3)).write_csv(path)
    model, repeats = pltr.Model(R=path), 9 if rows < 10**6 else 3
    yield "Load a CSV file", best(lambda: pltr.Model(R=path), repeats)
    for name, script in SCRIPTS.items():
        yield name, best(partial(tables.afresh, model, script.replace("LEAST", str(rows // 200))), repeats)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.csv"
        small, large = dict(times(500_000, path)), dict(times(5_000_000, path))
        script = "\n".join(SCRIPTS.values()).replace("LEAST", "25000")
        peak = peak_megabytes(f"import pltr; pltr.Model(R={str(path)!r}).run({script!r})")[0]
        columns = sum(x.values.nbytes for x in pltr.Model(R=path).scope.relations["R"].columns.values()) / 2**20
    for name in small:
        yield Timing(f"{name}, 5M rows", large[name], "10 × the same on 0.5M rows", 10 * small[name], 10 / 12)
    note = f"its columns take {columns:.0f} MB, and the process peaks at {peak:.0f} MB"
    yield Timing("All of these", sum(large.values()), note=note)
