"""Val, row by row, straight from Definition 20 of the PLTR paper. It shares only the parser with the product.

A relation is a list of dicts, with None for a missing value. A truth value of a condition is True, False or None.
"""

import operator
from collections import Counter
from fractions import Fraction
from functools import cache, reduce
from itertools import product

from pltr.syntax import nodes
from tests.quantifiers import QUANTIFIERS

SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SIZES = ["s", "m", "l", "xl"]
"""The order of the attribute `size`."""


def negation(value):
    return None if value is None else not value


def conjunction(values):
    return False if False in values else None if None in values else True


def disjunction(values):
    return negation(conjunction([negation(value) for value in values]))


class Oracle:
    def __init__(self, missing="secured", **relations):
        self.relations = relations
        self.missing = missing

    def condition(self, node, row):
        match node:
            case nodes.Boolean(value):
                return value
            case nodes.Not(operand):
                return negation(self.condition(operand, row))
            case nodes.Connective(connective, operands):
                x = [self.condition(operand, row) for operand in operands]
                if connective == "<=>":
                    return None if None in x else x[0] == x[1]
                return (
                    conjunction(x)
                    if connective == "and"
                    else disjunction(x if connective == "or" else [negation(x[0]), x[1]])
                )
            case nodes.Call(nodes.Name("missing"), (attribute,)):
                return row[attribute.name] is None
        try:
            return self.atom(node, row)
        except LookupError:
            return False if self.missing == "ignore" else None

    def atom(self, node, row):
        match node:
            case nodes.Name():
                return self.value(node, row)
            case nodes.Compare("in", attribute, nodes.SetOf(values)) | nodes.Call(attribute, values):
                return self.value(attribute, row) in [self.value(value, row) for value in values]
        try:
            x, y = self.value(node.left, row), self.value(node.right, row)
        except ZeroDivisionError:
            return False
        return SIGNS[node.operator](*(SIZES.index(side) if side in SIZES else side for side in (x, y)))

    def value(self, node, row):
        match node:
            case nodes.Name(name):
                if row[name] is None:
                    raise LookupError(name)
                return Fraction(repr(row[name])) if isinstance(row[name], float) else row[name]
            case nodes.Number(value):
                return Fraction(value)
            case nodes.Negative(operand):
                return -self.value(operand, row)
            case nodes.Chain(operators, operands):
                first, *others = [self.value(operand, row) for operand in operands]
                return reduce(
                    lambda x, step: ARITHMETIC[step[0]](x, step[1]),
                    zip(operators, others, strict=True),
                    Fraction(first),
                )
        return node.value

    def term(self, node):
        """Each object's membership of a term. An object is a relation's name and a position."""
        match node:
            case nodes.Name(name):
                return {(own, k): own == name for own, rows in self.relations.items() for k in range(len(rows))}
            case nodes.Index(term, _):
                return self.term(term)
            case nodes.Call(term, (condition,)):
                return {
                    key: conjunction([inside, self.condition(condition, self.row(key))])
                    for key, inside in self.term(term).items()
                }
        found = self.term(node.operands[0])
        for sign, operand in zip(node.operators, map(self.term, node.operands[1:]), strict=True):
            join = disjunction if sign == "|" else conjunction
            found = {
                key: join([x, negation(operand[key]) if sign == "-" else operand[key]]) for key, x in found.items()
            }
        return found

    def row(self, key):
        return self.relations[key[0]][key[1]]

    def triples(self, node):
        """How many rows have each value of a rule's term, antecedent and succedent."""
        sides = node.antecedent, node.succedent
        return Counter(
            (inside, *(self.condition(side, self.row(key)) for side in sides))
            for key, inside in self.term(node.term).items()
            if inside is not False
        )

    def formula(self, node):
        match node:
            case nodes.Boolean(value):
                return int(value), int(value)
            case nodes.Not(operand):
                lower, upper = self.formula(operand)
                return 1 - upper, 1 - lower
            case nodes.Connective(connective, operands):
                lowers, uppers = zip(*map(self.formula, operands), strict=True)
                if connective == "and":
                    return max(0, sum(lowers) - len(lowers) + 1), min(uppers)
                return max(lowers), min(1, sum(uppers))
            case nodes.Rule():
                return judge(QUANTIFIERS[str(node.quantifier)], self.triples(node), self.missing)
        sizes = product(*map(self.sizes, (node.left, node.right)))
        return verdict([SIGNS[node.operator](x, y) for x, y in sizes], self.missing)

    def sizes(self, node):
        """The values that `count(T)` or a number could have."""
        if isinstance(node, nodes.Number):
            return [node.value]
        members = Counter(self.term(node.arguments[0]).values())
        return range(members[True], members[True] + 1 + members[None] * (self.missing != "delete"))


def judge(quantifier, triples, missing):
    if missing != "delete":
        return verdict([quantifier(*table) for table in completions(frozenset(triples.items()))], missing)
    known = {triple: count for triple, count in triples.items() if None not in triple}
    if triples and not known:
        return 0, 1
    return verdict([quantifier(*table) for table in completions(frozenset(known.items()))], missing)


def verdict(answers, missing):
    return int(any(answers) if missing == "optimistic" else all(answers)), int(any(answers))


@cache
def completions(triples):
    """Every four-fold table that some rows could make, one row at a time."""
    tables = {(0, 0, 0, 0)}
    for triple, count in triples:
        ways = product(*((True, False) if value is None else (value,) for value in triple))
        steps = {
            tuple(int(inside and (x, y) == cell) for cell in product((True, False), repeat=2)) for inside, x, y in ways
        }
        for _ in range(count):
            tables = {tuple(map(operator.add, table, step)) for table in tables for step in steps}
    return tables
