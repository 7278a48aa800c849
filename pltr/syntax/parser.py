"""Text to syntax trees, by `grammar/pltr.lark`."""

from __future__ import annotations

from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Tree, UnexpectedInput

from pltr import limits
from pltr.errors import LimitError, ParseError, Source, Span
from pltr.syntax import nodes, statements
from pltr.syntax.latex import from_latex
from pltr.syntax.mistakes import explain
from pltr.syntax.nodes import Node
from pltr.syntax.spelling import ASCII, unquote

_FIELD_FOR_FIELD = {
    "negation": nodes.Not,
    "negative": nodes.Negative,
    "power": nodes.Power,
    "range_of": nodes.Range,
    "rule": nodes.Rule,
    "star": nodes.Star,
    "table": nodes.Table,
    "option": statements.Option,
    "predicate": statements.DeclarePredicate,
    "set": statements.Set,
}


def parse(text: str, notation: str = "ascii") -> Node:
    """The tree of one statement, or a `Script` of several. ASCII and Unicode need no `notation`; "latex" does."""
    script = parse_script(from_latex(text) if notation == "latex" else text)
    return script.statements[0] if len(script.statements) == 1 else script


def parse_script(text: str, name: str = "<input>") -> statements.Script:
    if len(text) > limits.SCRIPT_CHARACTERS:
        raise LimitError(f"{name} is longer than the limit of {limits.SCRIPT_CHARACTERS:,} characters")
    source = Source(text, name)
    try:
        tree = _lark().parse(text)
    except UnexpectedInput as error:
        raise explain(error, source) from None
    return statements.Script(tuple(_build(child, source, 1) for child in tree.children if isinstance(child, Tree)))


def parse_expression(text: str, name: str = "<input>") -> Node:
    """The tree of one condition, term, formula or quantifier, which may take any number of lines."""
    found = parse_script(_one_statement(text), name).statements
    if len(found) != 1 or statements.is_statement(found[0]):
        span = found[-1].span if found else None
        raise ParseError("expected one formula", span, "`run` takes any statements, and several of them")
    return found[0]


def parse_after(keyword: str, text: str) -> Any:
    """The tree of a `check` or `mine` statement, from the text after its keyword."""
    found = parse_script(f"{keyword} {_one_statement(text).removeprefix(keyword + ' ')}").statements
    if len(found) > 1:
        raise ParseError(f"expected one `{keyword}`", found[1].span, "`run` takes several statements")
    return found[0]


def _one_statement(text: str) -> str:
    return text.strip().replace("\n", "\n ")


def grammar() -> str:
    """A wheel has the grammar beside this file; a checkout has it at the top."""
    packaged = Path(__file__).with_name("pltr.lark")
    return (packaged if packaged.exists() else packaged.parents[2] / "grammar" / "pltr.lark").read_text("utf-8")


@cache
def _lark() -> Lark:
    """The tables are kept beside the bytecode, and are trusted as much."""
    tables = Path(__file__).with_name("__pycache__") / "grammar.pickle"
    return Lark(grammar(), parser="lalr", start="script", keep_all_tokens=True, cache=str(tables))


def _build(tree: Any, source: Source, depth: int) -> Any:
    """The node for one of Lark's trees. Parentheses make no node, but count in its span."""
    span = Span(source, _token(tree, 0).start_pos, _token(tree, -1).end_pos)
    if depth > limits.NESTING:
        raise LimitError(f"this is nested more than {limits.NESTING} levels deep", span)
    while tree.data == "group":
        tree = tree.children[1]
    parts = [_build(child, source, depth + 1) for child in tree.children if isinstance(child, Tree)]
    tokens = [ASCII.get(child.value, child.value) for child in tree.children if not isinstance(child, Tree)]
    kind, *fields = _expression(str(tree.data), parts, tokens, span) or _statement(str(tree.data), parts, tokens)
    return kind(*fields, span=span)


def _token(tree: Any, end: int) -> Any:
    """The first (0) or last (-1) token below a tree."""
    while isinstance(tree, Tree):
        tree = tree.children[end]
    return tree


def _expression(rule: str, parts: list[Any], tokens: list[str], span: Span) -> tuple[Any, ...] | None:
    """The class of the node for a rule of the grammar, and its fields."""
    match rule:
        case "name":
            return nodes.Name, unquote(tokens[0]) if tokens[0][0] == "`" else tokens[0]
        case "text":
            return nodes.Text, unquote(tokens[0])
        case "number":
            return nodes.Number, _decimal(tokens[0], span)
        case "hole":
            return nodes.Hole, tokens[0][1:]
        case "boolean":
            return nodes.Boolean, tokens[0] == "true"
        case "compare":
            return nodes.Compare, tokens[0], *parts
        case "connective":
            return nodes.Connective, tokens[0], tuple(parts)
        case "chain":
            return nodes.Chain, tuple(tokens), tuple(parts)
        case "call" | "index":
            return nodes.Call if rule == "call" else nodes.Index, parts[0], tuple(parts[1:])
        case "list_of" | "set_of":
            return nodes.ListOf if rule == "list_of" else nodes.SetOf, tuple(parts)
        case "test":
            operator = tokens[0].rstrip("[ \t")
            return nodes.Test, ASCII.get(operator, operator), parts[0], tuple(parts[1:-1]), parts[-1]
    return (_FIELD_FOR_FIELD[rule], *parts) if rule in _FIELD_FOR_FIELD else None


def _statement(rule: str, parts: list[Any], tokens: list[str]) -> tuple[Any, ...]:
    options = tuple(part for part in parts if isinstance(part, statements.Option))
    parts = parts[: len(parts) - len(options)]
    match rule:
        case "load":
            return statements.Load, *parts, options
        case "relation":
            return statements.DeclareRelation, parts[0], tuple(parts[1:])
        case "field":
            return statements.Field, *parts, "?" in tokens
        case "assign":
            return statements.Assign, tokens[0], *parts
        case "define":
            return statements.Define, tokens[0], parts[0], tuple(parts[1:-1]), parts[-1]
        case "formulas":
            return statements.DeclareFormulas, tuple(parts)
        case "check":
            level = parts.pop() if "at" in tokens else None
            operator = "===" if "===" in tokens else "|="
            return statements.Check, tuple(parts[:-1]), operator, parts[-1], level, "strictly" in tokens, options
        case "mine":
            return statements.Mine, parts[0], tuple(parts[1:]), options
        case "binding":
            return statements.Binding, tuple(parts[:-1]), tokens[-1], parts[-1]
    raise ValueError(rule)


def _decimal(text: str, span: Span) -> Decimal:
    digits, _, exponent = text.lower().partition("e")
    if len(text) > limits.NUMBER_DIGITS or len(digits) + abs(int(exponent or 0)) > limits.NUMBER_DIGITS:
        raise LimitError(f"this number has more than {limits.NUMBER_DIGITS} digits when written out", span)
    return Decimal(text)
