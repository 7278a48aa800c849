"""`python -m tests.benchmarks [NAME ...]` runs `bench_NAME.py`, or all of them, and prints Markdown tables."""

import sys
import warnings
from importlib import import_module
from pathlib import Path


def seconds(value):
    return "" if value is None else f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def row(timing):
    ratio = "" if timing.ratio is None else f"{timing.ratio:,.0f}" if timing.ratio >= 100 else f"{timing.ratio:.3g}"
    goal = "" if timing.goal is None else f"{timing.goal:.3g}"
    task = f"{timing.task} ({timing.note})" if timing.note else timing.task
    return "| " + " | ".join([task, seconds(timing.ours), timing.peer, seconds(timing.theirs), ratio, goal]) + " |"


warnings.simplefilter("ignore", RuntimeWarning)  # the peers' own
names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
for name in names:
    print(f"\n## {name.capitalize()}\n\n| Task | pltr | Peer | Its time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    try:
        for timing in import_module(f"tests.benchmarks.bench_{name}").measure():
            print(row(timing), flush=True)
    except FileNotFoundError as error:
        print(f"\nSkipped: {error}")
