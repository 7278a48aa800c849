"""4ft rules, beside the best of pyfim's algorithms. `PLTR_RSCRIPT` may name an Rscript that has arules."""

import contextlib
import io
import os

import fim

import pltr
from tests.benchmarks import tables
from tests.benchmarks.harness import Timing, best, command, data, peak_megabytes

RULES = "R{{?x ~[supported_implication({1}, {0})] ?y}} where ?x = conj(*, length = 0..9), ?y = conj(*, length = 1)"
SECTION_5_1 = """R{?who ~[founded_lift(6, 118)] ?gain} where ?gain = rcut(gain9, 1..8), ?who = conj(seq(age5, 1..4),
    seq(education, 1..4), hours, marital_status, native_country, occupation, race, relationship, sex, workclass)"""
FINER = """
derive R.age5 = cut(age, [15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90])
derive R.gain9 = cut(capital_gain, [-1, 0, 2000, 4000, 6000, 8000, 10000, 20000, 98000, 100000])
"""


def pyfim(transactions, support, confidence, repeats=3):
    """The time of the quickest algorithm."""
    options = {"target": "r", "supp": 100 * support, "conf": 100 * confidence, "zmax": 10, "mode": "o"}
    return min(best(lambda f=f: f(transactions, **options), repeats) for f in (fim.fpgrowth, fim.eclat, fim.apriori))


def arules(support, confidence):
    mining = (
        f"apriori(Adult, parameter = list(supp = {support}, conf = {confidence}, maxlen = 10, maxtime = 0),"
        " control = list(verbose = FALSE))"
    )
    code = f"library(arules); data(Adult); cat(min(replicate(3, system.time({mining})[['elapsed']])))"
    return float(command(os.environ["PLTR_RSCRIPT"], "-e", code)().stdout)


def cleverminer(frame, support, confidence):
    def side(longest):
        return {
            "attributes": [{"name": name, "type": "subset", "minlen": 1, "maxlen": 1} for name in frame],
            "minlen": 1,
            "maxlen": longest,
            "type": "con",
        }

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        from cleverminer import cleverminer

        miner, quantifiers = cleverminer(df=frame.astype(object)), {"relbase": support, "conf": confidence}
        return best(lambda: miner.mine(proc="4ftMiner", quantifiers=quantifiers, ante=side(9), succ=side(1)), 1)


def mining(model, query, repeats=7):
    count = len(model.mine(query))
    return best(lambda: model.mine(query), repeats), f"{count:,} rules"


def measure():
    ignoring, secured, finer = tables.adult("ignore"), tables.adult(), tables.adult()
    finer.run(FINER)
    frame = tables.frame_of(secured)
    transactions = tables.transactions_of(frame)
    tasks = [
        ("Adult at support 0.01, confidence 0.6, missing ignored", ignoring, RULES.format(0.01, 0.6), 4),
        ("The same, secured", secured, RULES.format(0.01, 0.6), 2),
        ("The GUHA paper's section 5.1", finer, SECTION_5_1, 2),
    ]
    rounds = [[pyfim(transactions, 0.01, 0.6), *(mining(*task[1:3], 3)[0] for task in tasks)] for _ in range(5)]
    p, *times = map(min, zip(*rounds, strict=True))
    for (task, model, query, goal), ours in zip(tasks, times, strict=True):
        yield Timing(task, ours, "pyfim at 0.01, 0.6", p, goal, f"{len(model.mine(query)):,} rules")
    if "PLTR_RSCRIPT" in os.environ:
        yield Timing(
            "Adult at 0.01, 0.6, missing ignored",
            mining(ignoring, RULES.format(0.01, 0.6))[0],
            "arules",
            arules(0.01, 0.6),
        )
    yield Timing(
        "Adult at 0.05, 0.9, missing ignored",
        mining(ignoring, RULES.format(0.05, 0.9))[0],
        "cleverminer",
        cleverminer(frame, 0.05, 0.9),
    )
    ours, note = mining(ignoring, query := RULES.format(0.002, 0.048), 3)
    script = f'load R from "{data("adult.csv")}"{tables.ADULT}set missing = "ignore"\nmine {query}'
    peak = peak_megabytes(f"import pltr; pltr.Model().run({script!r})")[0]
    yield Timing(
        "Adult at 0.002, 0.048",
        ours,
        "pyfim",
        pyfim(transactions, 0.002, 0.048, 1),
        2,
        f"{note}; the process peaks at {peak:.0f} MB",
    )
    for name, other, support in [
        ("Flights, 336,776 rows", tables.flights(), 0.001),
        ("A made-up survey, 1M rows", tables.survey(10**6).iloc[:, :12], 0.002),
    ]:
        model = pltr.Model(R=other)
        model.run('set missing = "ignore"')
        ours, note = mining(model, RULES.format(support, 0.6), 3)
        yield Timing(
            f"{name}, at {support}, 0.6", ours, "pyfim", pyfim(tables.transactions_of(other), support, 0.6, 1), 2, note
        )
