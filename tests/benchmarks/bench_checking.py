"""Claims have no peer, so the goals are times."""

import statistics
from random import Random

import pltr
from tests.benchmarks.harness import PLTR, Timing, best, command, data


def chain_of_premises(seed, premises=30, atoms=40):
    """Random confidence rules; and a conclusion that two of them entail, and one that they do not."""
    random, names = Random(seed), [f"x{k}" for k in range(atoms)]
    rules = [(" and ".join(chosen[:2]), chosen[2]) for chosen in (random.sample(names, 3) for _ in range(premises - 2))]
    rules += [("x0", "x1"), ("x0 and x1", "x2")]
    given = ", ".join(f"R{{{x} ~[confidence >= 0.9] {y}}}" for x, y in random.sample(rules, premises))
    return {
        "valid": f"{given} |= R{{x0 ~[confidence >= 0.81] x2}}",
        "invalid": f"{given} |= R{{x0 ~[confidence >= 0.9] x2}}",
    }


def wide_claims(atoms=1000):
    x, y = (" or ".join(f"x{k} and x{k + 1}" for k in range(start, start + atoms // 2, 2)) for start in (0, atoms // 2))
    one, other = (f"R{{{x} ~[founded_implication(0.9, 10)] {succedent}}}" for succedent in (y, f"{y} or x0"))
    return {"valid": f"{one} |= {other}", "invalid": f"{other} |= {one}"}


def measure():
    script = data("../cases/check.pltr")
    claims = len(pltr.Model().run(script))
    results = pltr.Model().results(script)
    times = [best(lambda: next(results), 1) for _ in range(claims)]
    yield Timing(f"The median of the {claims} acceptance claims, warm", statistics.median(times), "goal", 0.02, 1)
    yield Timing("All of them, by the command line", best(command(PLTR, "run", script), 2), "goal", 20, 1)
    kinds = {
        "2 rules over 1,000 atoms": [wide_claims()],
        "30 premises over 40 atoms, the worst of 5": [chain_of_premises(seed) for seed in range(5)],
    }
    for task, each in kinds.items():
        for verdict in ("valid", "invalid"):

            def check(claim, verdict=verdict):
                assert pltr.Model().check(claim).verdict == verdict

            yield Timing(
                f"{task}, {verdict}", max(best(lambda x=x, v=verdict: check(x[v]), 1) for x in each), "goal", 2, 1
            )
