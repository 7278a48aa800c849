"""The report: one page that needs no network."""

from __future__ import annotations

import base64
import hashlib
import json
import math
import os
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from pltr import limits
from pltr.report import views
from pltr.report.blocks import Line, Picture
from pltr.report.files import write_atomically
from pltr.report.html.markup import as_html, asset
from pltr.report.views import rules as rule_views
from pltr.result import Result
from pltr.search.results.rules import Rules


def write_report(results: Result | Iterable[Result], path: str | os.PathLike[str], *, title: str = "pltr") -> None:
    """Write some results, with their evidence and pictures, as one HTML file."""
    script = asset("tables.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    sections = ("".join(_section(result)) for result in ([results] if isinstance(results, Result) else results))
    page = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{escape(title)}</title><style>{asset("page.css")}{asset("result.css")}</style></head>
<body><h1>{escape(title)}</h1>
{"".join(f'<section class="pltr">{section}</section>' for section in sections)}
<script>{script}</script></body></html>
"""
    write_atomically(path, page.encode(errors="replace"))


def _section(result: Result) -> Iterator[str]:
    if not isinstance(result, Rules):
        yield from map(as_html, views.blocks(result))
        return
    yield from map(as_html, rule_views.summary(result))
    if len(listed := result.top(limits.REPORTED_RULES)) < len(result):
        yield as_html(Line(f"The table lists only the best {len(listed):,}. An export has them all."))
    if len(listed):
        header, rows = rule_views.table(listed)
        data = json.dumps(
            {"header": header, "rows": [list(map(_short, row)) for row in rows]},
            ensure_ascii=False,
            separators=(",", ":"),
        )
        yield '<div class="rules"><script type="application/json">' + data.replace("<", "\\u003c") + "</script></div>"
        yield from _pictures(result)


def _short(cell: Any) -> Any:
    return (float(f"{cell:.7g}") if math.isfinite(cell) else None) if isinstance(cell, float) else cell


def _pictures(rules: Rules) -> Iterator[str]:
    from pltr.cosymmetric import orders
    from pltr.report import plots

    if plots.axes_of(rules):
        yield as_html(Picture(rules, "a scatter plot of the rules"))
    if orders.sides_of(rules):
        order = orders.order_of(rules)
        small = len(order.groups) <= limits.DIAGRAM_NODES
        yield as_html(
            Picture(order, "the Hasse diagram")
            if small
            else Line(f"{len(order.groups):,} groups are too many for a Hasse diagram.")
        )
