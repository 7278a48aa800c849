"""The result of `mine`: rules by column, whose formulas are printed only when they are asked for."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Protocol, overload

import numpy as np

from pltr.result import Result, ascii_json
from pltr.search.results import measures
from pltr.search.results.found import Found
from pltr.search.results.wording import Wording
from pltr.search.task import Task
from pltr.semantics.scope import Scope
from pltr.syntax.nodes import Node
from pltr.syntax.parser import parse_expression

if TYPE_CHECKING:
    import pandas
    import polars

    from pltr.cosymmetric.joint import Joint
    from pltr.cosymmetric.orders import Order

_USUAL = "support", "confidence", "lift"
_BATCH = 50_000


class Formulas(Protocol):
    """The formulas of some rules."""

    def __len__(self) -> int: ...

    def take(self, chosen: Any) -> Formulas: ...

    def texts(self) -> dict[str, Any]:
        """The column `formula`, and a column `?name` for each hole, as Polars series."""


@dataclass(frozen=True)
class Mined:
    task: Task
    found: Found

    def __len__(self) -> int:
        return len(self.found)

    def take(self, chosen: Any) -> Mined:
        return Mined(self.task, self.found.take(chosen))

    def texts(self) -> dict[str, Any]:
        return Wording(self.task).texts(self.found)


class Rule(dict[str, Any]):
    """One rule: its `formula`, `lower` and `upper`, its holes and its measures, as keys and as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __str__(self) -> str:
        return self["formula"]


@dataclass(frozen=True, repr=False, eq=False)
class Rules(Result):
    """A sequence of rules. Each method that sorts or selects gives a new one.

    `query` is the statement that found them, after the `declarations`. `tested` is the size of the family of tests, and
    `unconfirmed` counts the findings that a second test dropped. `work` is what a named algorithm made, `left_out` has
    the attributes that `*` could not use, and `explained` has the rules that `known` dropped, each with the known rule
    that it `follows_from`.
    """

    formulas: Formulas
    columns: Mapping[str, Any]
    scope: Scope
    query: str
    declarations: Sequence[Node]
    shown: Sequence[str] = ()
    ranking: Node | None = None
    tested: int | None = None
    unconfirmed: int = 0
    work: Mapping[str, int] = field(default_factory=dict)
    left_out: Sequence[str] = ()
    explained: Rules | None = None

    @staticmethod
    def of(mined: Mined, **facts: Any) -> Rules:
        task, found = mined.task, mined.found
        columns = {name: column for name, column in found.columns.items() if name != "variant"}
        ranking = task.options.by or measures.default_ranking(task.formula)
        named = map(str, (*measures.named(task.formula), *filter(None, [task.options.by])))
        usual = [name + suffix for suffix in ("", "2") if "a" + suffix in columns for name in _USUAL]
        shown = [name for name in dict.fromkeys([*usual, *named]) if name not in columns]
        formulas = Mined(task, Found(found.fillings, {"variant": found.columns["variant"]}))
        return Rules(
            formulas,
            columns,
            task.scope,
            str(task.statement),
            task.scope.declarations,
            shown,
            ranking,
            left_out=task.left_out,
            **facts,
        )

    def __len__(self) -> int:
        return len(self.formulas)

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), _BATCH):
            yield from map(Rule, self[start : start + _BATCH].to_polars().iter_rows(named=True))

    @overload
    def __getitem__(self, chosen: int) -> Rule: ...
    @overload
    def __getitem__(self, chosen: slice | Sequence[int] | np.ndarray) -> Rules: ...
    def __getitem__(self, chosen: Any) -> Rule | Rules:
        """One rule by its position; or some by a slice, positions or a mask."""
        if isinstance(chosen, int | np.integer):
            return next(iter(self[[range(len(self))[chosen]]]))
        chosen = np.arange(*chosen.indices(len(self))) if isinstance(chosen, slice) else np.arange(len(self))[chosen]
        return replace(
            self, formulas=self.formulas.take(chosen), columns={name: x[chosen] for name, x in self.columns.items()}
        )

    def measure(self, measure: str) -> np.ndarray:
        """Any measure, column or expression of them, for each rule; NaN where it is undefined."""
        values = measures.measure(parse_expression(measure), self.columns, self.scope)
        return np.array(values, np.int64 if values.dtype.kind in "iu" else None)

    def filter(self, quantifier: str) -> Rules:
        """The rules that meet a quantifier, which may also compare their other columns."""
        return self[measures.meets(parse_expression(quantifier), self.columns, self.scope)]

    def sort(self, by: str | None = None, descending: bool = True) -> Rules:
        """Best first: the greatest measure, or the least p-value. Undefined measures come last."""
        return self._ranked(None, by, descending)

    def top(self, count: int = 10, by: str | None = None) -> Rules:
        return self._ranked(count, by, True)

    def _ranked(self, count: int | None, by: str | None, descending: bool) -> Rules:
        if (ranking := self.ranking if by is None else parse_expression(by)) is None:
            return self[:count]
        scores = measures.scores(ranking, self.columns, self.scope)
        scores = scores if descending else np.where(scores > -np.inf, -scores, scores)
        extra = [] if str(ranking) in (*self.shown, *self.columns) else [str(ranking)]
        return replace(self[measures.best(scores, self.columns, count)], shown=[*self.shown, *extra], ranking=ranking)

    def numbers(self, *more: str) -> dict[str, Any]:
        """Every column but the formulas and the holes, with any more measures."""
        bounds = {name: np.ones(len(self)) for name in ("lower", "upper")}
        stored = {name: x.astype(np.int64) if x.dtype.kind in "iu" else x for name, x in self.columns.items()}
        return bounds | stored | {name: self.measure(name) for name in (*self.shown, *more)}

    def to_polars(self, *measures: str) -> polars.DataFrame:
        """A row for each rule. An undefined measure is null."""
        import polars as pl

        numbers = [
            pl.Series(name, x.tolist() if x.dtype == object else x, nan_to_null=True)
            for name, x in self.numbers(*measures).items()
        ]
        return pl.DataFrame([*(texts.alias(name) for name, texts in self.formulas.texts().items()), *numbers])

    def to_pandas(self, *measures: str) -> pandas.DataFrame:
        import pandas as pd

        texts = self.formulas.texts()
        if find_spec("pyarrow"):
            return pd.DataFrame({name: column.to_pandas() for name, column in texts.items()} | self.numbers(*measures))
        return pd.DataFrame({name: column.to_list() for name, column in texts.items()} | self.numbers(*measures))

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write CSV, Parquet, JSON Lines, a script or PMML, according to the suffix."""
        import_module("pltr.report.export").export(self, path, format)

    def joint(self) -> Joint:
        """The truth of all the rules together, by safe conjunction."""
        return import_module("pltr.cosymmetric.joint").joint(self)

    def largest_subset(self, level: float = 0.95) -> Rules:
        """As many rules as can be taken together without their joint truth falling below a level."""
        return import_module("pltr.cosymmetric.joint").largest_subset(self, level)

    def order(self) -> Order:
        """The order of the groups that the rules compare in `pairs`."""
        return import_module("pltr.cosymmetric.orders").order_of(self)

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return json.loads("".join(self.json_text(limit)))

    def json_text(self, limit: int | None = None) -> Iterator[str]:
        """With a `limit`, only the best so many are listed."""
        listed = self if limit is None else self.top(limit)
        facts = {"kind": "rules", "query": self.query, "count": len(self), "left_out": list(self.left_out)}
        facts |= {} if self.tested is None else {"tested": self.tested, "unconfirmed": self.unconfirmed}
        facts |= {"work": dict(self.work)} if self.work else {}
        facts |= {} if self.explained is None else {"explained": self.explained.to_json(limit)}
        yield json.dumps(facts)[:-1] + ', "rules": ['
        for start in range(0, len(listed), _BATCH):
            yield "," * bool(start) + ascii_json(listed[start : start + _BATCH].to_polars().write_json()[1:-1])
        yield "]}"
