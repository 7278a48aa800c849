"""`python -m tests.long.soundness [CLAIMS [FIRST SEED]]` checks the verdicts on many random claims."""

import sys
from collections import Counter
from random import Random

from tests.claims import trial

count, first = [*map(int, sys.argv[1:]), 10_000, 0][0], int(sys.argv[2]) if sys.argv[2:] else 0
verdicts = Counter()
for seed in range(first, first + count):
    verdict, claim = trial(Random(seed))
    verdicts[verdict] += 1
    if verdict == "unknown":
        print(f"unknown, with seed {seed}: {claim}", flush=True)
print(f"{dict(verdicts)}: none wrong, {1 - verdicts['unknown'] / count:.2%} decided")
