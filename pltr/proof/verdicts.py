"""What `check` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from pltr.proof.models.witnesses import Witness
from pltr.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Result):
    """`verdict` is "valid", "invalid" or "unknown". `trials` counts the models that were tried against it."""

    claim: str
    verdict: str
    reason: str
    witness: Witness | None = None
    trials: int = 0

    @cached_property
    def counterexample(self) -> Any:
        """A `pltr.Model` on which the claim fails, or None."""
        return self.witness and import_module("pltr.model").CounterModel(self.witness)

    def __bool__(self) -> bool:
        return self.verdict == "valid"

    def to_json(self) -> dict[str, Any]:
        counterexample = self.witness and self.witness.to_json()
        return {
            "kind": "check",
            "claim": self.claim,
            "verdict": self.verdict,
            "reason": self.reason,
            "counterexample": counterexample,
        }
