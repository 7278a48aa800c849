"""`python -m tests.long.fuzz [SECONDS [SEED]]` gives `pltr eval` mangled scripts and tables.

It prints each input that ends in anything but a result or one of the product's own errors.
"""

import contextlib
import io
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path
from random import Random

from pltr import cli

ROOT = Path(__file__).parents[2]
TABLE = "age,wage,g,A,day,size\n31,5.5,u,true,2024-01-31,s\n45,?,v,false,2023-12-05,m\n28,7.25,u,,2022-07-14,l\n52,9,w,true,,s\n"
SCRIPTS = r"""
R(g = "u")[age] >[welch, delta = 1] R(g != "u")[age] and not correlated[kendall](R[age], R[wage])
(R(A) | R(age / wage > 2) - R(missing(day))){g("u", "v") => A ~[fisher(0.05) or lift >= 1.5] day < "2024-01-01"}
mean(R[wage]) > variance(R(A)[age]) ^ 0.5 or confidence(R{A, age in 30..50}) >= count(R) / 9
order R.size = ["s", "m", "l"]; derive R.b = cut(age, [0, 30, 60], labels = ["y", "o"]); count(R(size < "l" and b = "y")) = 1
derive R.x = floor(sqrt(age)) - year(day); derive R.q = cut(wage, quantiles = 2); median(R[x]) != max(R[age])
measure m(k) = a / (k + b); quantifier q(t) = m(2) >= t <=> chi2 < 1; let T = R(A); set missing = "delete"; T{A ~[q(0.1)] true}
differs[kruskal](R(A)[age], R[age]) => dependent[chi2](R[g], R[A]) or R[age, wage] !=[hotelling] R(A)[age, wage] or R[age] <[wilcoxon] 3
relation S(x: real?, k: int, h: {"a", "b"}); predicate p(1); formula F; check p(S(x > k)), F |= p(S(h = "a")) or F at 0.9 with timeout = 0.2
check R{A ~[founded_implication(0.9, 2)] age > 3} === R(wage > 1){A ~[a * d > b * c] g = "u"} with timeout = 0.2
check R(A)[age] >[t] R[age] |= sum(R[wage]) > 0 strictly with timeout = 0.2
mine R{?x ~[founded_lift(1, 1)] ?y} where ?x = conj(*, basic(age), length = 0..2), ?y = disj(both(g), subset(size, 1..2)) with only = "prime", top = 3, by = lift
mine R(?u)[?y] >[mann_whitney] R(?v)[?y] where ?u, ?v = pairs(g, A), ?y in [age, wage] with correction = "permutation", permutations = 9, level = 0.1
mine count(R(?s)) >= 1 where ?s = conj(*, containing = [A and g = "u"]) with only = "closed", algorithm = "apriori"
mine R{?x ~[confidence > 0] ?y} where ?x = conj(g, one_of(A, wage > 6)), ?y = size with known = [R{A ~[a > 1] size = "s"}], only = "improving"
mine mean(R(?c)[age]) > 30 and R(?c)[age] >[t] 1 where ?c = conj(*) with only = "distinct", correction = "none"
""".strip().splitlines()
TOKEN = r'"[^"]*"|\??\w+(?:\.\d+)?|\s+|[<>=!|]=+|\.\.|.'
ODD = [
    "0",
    "-1",
    "1e200",
    "1e-200",
    "0.5",
    "99999999999999999999",
    "*",
    '""',
    "[]",
    "{}",
    "()",
    "\0",
    "`",
    '"',
    "é",
    "\n",
    ";",
    ",",
    "inf",
    "true",
]


def mangled(random, text, pool):
    tokens = re.findall(TOKEN, text, re.DOTALL)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        k = random.randrange(len(tokens))
        alike = [
            x
            for x in pool
            if (x[0].isdigit(), x[0].isalpha(), x[0] == '"')
            == (tokens[k][:1].isdigit(), tokens[k][:1].isalpha(), tokens[k][:1] == '"')
        ]
        tokens[k] = random.choice(
            [random.choice(alike), random.choice(alike), random.choice(ODD), "", tokens[k] + random.choice(pool)]
        )
    return "".join(tokens)


def main(seconds=600, seed=0):
    random, pool, failures, runs = Random(seed), [*re.findall(TOKEN, " ".join(SCRIPTS)), *ODD * 3], set(), 0
    path, end = Path(tempfile.mkdtemp()) / "table.csv", time.monotonic() + seconds
    while time.monotonic() < end:
        script, table, runs = random.choice(SCRIPTS), TABLE, runs + 1
        script, table = (
            (mangled(random, script, pool), table) if random.random() < 0.8 else (script, mangled(random, table, pool))
        )
        path.write_text(table)
        sys.argv = ["pltr", "eval", "--data", f"R={path}", *["--json"] * random.randint(0, 1), "--", script]
        try:
            with (
                contextlib.redirect_stdout(sink := io.TextIOWrapper(io.BytesIO(), "utf-8")),
                contextlib.redirect_stderr(sink),
                contextlib.suppress(SystemExit),
            ):
                cli.main()
        except BaseException as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "/pltr/" in frame.filename][-1]
            if (key := (place.filename, place.lineno)) not in failures:
                failures.add(key)
                print(f"{key}: {error!r:.200}\n  {script!r}\n  {table if table != TABLE else ''!r}", flush=True)
    print(f"{runs:,} runs, {len(failures)} failures")


main(*map(int, sys.argv[1:]))
