"""Users' own tests, from a function that returns a p-value."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from pltr.data.domains import Kind
from pltr.errors import MeaningError, PltrError, suggest
from pltr.symbols.statistics.predicates import Design, Hypothesis, Outcome, Predicate, Samples, whole

DESIGNS = {
    "two_samples": Design.TWO_SAMPLES,
    "paired": Design.PAIRED,
    "one_sample": Design.ONE_SAMPLE,
    "correlated": Design.CORRELATED,
    "dependent": Design.DEPENDENT,
    "differs": Design.MANY_SAMPLES,
    "call": Design.CALL,
}


def predicates(name: str, function: Callable[..., Any], design: str) -> list[Predicate]:
    """The function as a test of one design, and as a predicate that is simply called."""
    if design not in DESIGNS:
        raise MeaningError(f'there is no design "{design}"', hint=suggest(design, DESIGNS, '"'))
    if not callable(function):
        raise MeaningError(f"`{name}` needs a function from samples to a p-value")
    sided = False
    with suppress(ValueError):
        sided = "alternative" in inspect.signature(function).parameters

    def p_value(*samples: Any, **side: str) -> float:
        try:
            result = function(*samples, **side)
            p = np.nan if result is None else float(getattr(result, "pvalue", result))
        except Exception as error:
            raise PltrError(f"the function of `{name}` failed: {error!r}") from error
        if p < 0 or p > 1:
            raise PltrError(f"the function of `{name}` returned {p}, which is no p-value")
        return p

    def called(samples: Samples, _: Hypothesis) -> Outcome:
        return Outcome(p := p_value(*samples), np.log(p))

    def directed(samples: Samples, hypothesis: Hypothesis) -> Outcome:
        mirrored = [-samples[0]] if len(samples) == 1 else samples[::-1]
        if sided:
            p = p_value(*samples, alternative=hypothesis.side)
        elif hypothesis.side == "two-sided":
            p = np.minimum(1, 2 * np.minimum(p_value(*samples), p_value(*mirrored)))
        else:
            p = p_value(*(samples if hypothesis.side == "greater" else mirrored))
        return Outcome(p, np.log(p))

    form = DESIGNS[design]
    directional = form in (Design.TWO_SAMPLES, Design.PAIRED, Design.ONE_SAMPLE) or (
        form is Design.CORRELATED and sided
    )
    kinds = frozenset(Kind) - {Kind.CATEGORY} if directional else frozenset(Kind)
    score = directed if directional else called
    return [
        Predicate(name, form, score, whole, kinds, least=1, multivariate=not form.by_object, directional=directional),
        Predicate(name, Design.CALL, called, whole, frozenset(Kind), least=1, multivariate=True),
    ]
