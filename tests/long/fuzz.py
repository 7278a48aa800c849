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

TABLE = """age,wage,g,A,day,size
31,5.5,u,true,2024-01-31,s
45,?,v,false,2023-12-05,m
28,7.25,u,,2022-07-14,l
52,9,w,true,,s
"""
SCRIPTS = Path(__file__).with_name("seeds.txt").read_text().splitlines()
TOKEN = r'"[^"]*"|\??\w+(?:\.\d+)?|\s+|[<>=!|]=+|\.\.|.'
ODD = ["0", "-1", "1e200", "1e-200", "0.5", "9" * 20, '""', "[]", "{}", "()", "inf", "true", *'*\0`"é\n;,']


def kind(token):
    return token[:1].isdigit(), token[:1].isalpha(), token[:1] == '"'


def mangled(random, text, pool):
    tokens = re.findall(TOKEN, text, re.DOTALL)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        k = random.randrange(len(tokens))
        alike = [x for x in pool if kind(x) == kind(tokens[k])]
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
