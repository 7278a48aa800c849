"""Whole commands, from the start of the process, beside scripts that do the same with pandas and SciPy."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.benchmarks import tables
from tests.benchmarks.harness import PLTR, Timing, best, command, side_by_side

NAMES = [f"q{k}" for k in (0, *range(2, 9))]
CEDENTS = f"conj({', '.join(NAMES)}, length = 1..3)"
RULES = f"mine R{{?x ~[founded_implication(0.6, 20)] ?y}} where ?x = {CEDENTS}, ?y = q1"
GROUPS = f"for names in (list(x) for k in (1, 2, 3) for x in itertools.combinations({NAMES}, k)):"
JOBS = {
    "eval` of a rule": (
        'R{q0 = "v0" and q2 = "v1" ~[fisher(0.01)] q1 = "v0"}',
        "from scipy import stats\nstats.fisher_exact(pd.crosstab((t.q0 == 'v0') & (t.q2 == 'v1'), t.q1 == 'v0'))",
    ),
    "eval` mining rules": (
        RULES,
        f"{GROUPS}\n x = t.groupby([*names, 'q1']).size().unstack(fill_value=0)"
        "\n x[x.div(x.sum(axis=1), axis=0).ge(0.6) & x.ge(20)].stack()",
    ),
    "eval` mining Welch tests": (
        f"mine R(?c)[y] >[welch] R(not ?c)[y] and count(R(?c)) >= 20 where ?c = {CEDENTS}",
        f"from scipy import stats\n{GROUPS}\n n, m, s = t.groupby(names).y.agg(['count', 'mean', 'std']).to_numpy().T"
        "\n stats.ttest_ind_from_stats(m, s, n, t.y.mean(), t.y.std(), len(t) - n, equal_var=False)",
    ),
}
ALONE = [
    ("check", "R{A ~[confidence >= 0.9] B} |= R{A and C ~[confidence >= 0.9] B}"),
    ("classify", "kulczynski >= 0.6"),
    ("simplify", "p(R(A and B) | R(A and not B))"),
    ("laws", "welch"),
]


def script(path, code):
    return command(sys.executable, "-c", f"import itertools, pandas as pd\nt = pd.read_csv({str(path)!r})\n{code}")


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size, frame in reversed([*tables.small_and_large()]):
            frame.to_csv(path := folder / "table.csv", index=False)
            jobs = {job: (("eval", text, "--data", f"R={path}"), code) for job, (text, code) in JOBS.items()}
            jobs["describe`"] = ("describe", path), "t.describe(include='all')"
            for job, (arguments, code) in jobs.items():
                ours = command(PLTR, *arguments)
                yield side_by_side(f"`pltr {job}, {size}", ours, "pandas script", script(path, code), 1, 3)
        mining = "eval", RULES, "--data", f"R={path}"
        yield Timing("Mining with `--report`", best(command(PLTR, *mining, "--report", folder / "out.html"), 2))
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "cache")):
            large = command(PLTR, "eval", RULES.replace("1..3", "1..5"), "--data", f"R={path}")
            yield Timing("The first large search, which compiles the kernels", best(large, 1))
    for arguments in ALONE:
        yield Timing(f"`pltr {arguments[0]}`", best(command(PLTR, *arguments), 3))
