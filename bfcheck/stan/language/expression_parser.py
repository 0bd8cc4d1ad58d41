"""Reads Stan's expressions, and resolves each name to the variable in scope."""

from collections import ChainMap
from collections.abc import Callable
from typing import Any, TypeVar

from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression
from bfcheck.stan.language.tokens import Token, tokenize

T = TypeVar("T")
E = TypeVar("E", bound=Expression)
_LEVELS = ("?", "||", "&&", "== !=", "< <= > >=", "+ -", "* / % .* ./", "%/% \\", "prefix", "^ .^")
_PRECEDENCE = {each: level for level, row in enumerate(_LEVELS) for each in row.split()}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", "?": ":"}


class StanSyntaxError(Exception):
    """The text cannot be read. The arguments are what was found, and its offset."""


class ExpressionParser:
    MAX_NESTING = 100

    def __init__(self, text: str) -> None:
        self.text = text
        end = len(text.rstrip())
        self.tokens = [*tokenize(text), Token("end", "the end of the file", end, end)]
        self.at = 0
        self.depth = 0
        self.scope: ChainMap[str, tree.Variable] = ChainMap()
        self.expressions: list[Expression] = []
        """All that have been read, each after its operands."""

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        if self.next.kind == "end":
            raise StanSyntaxError("a program that ends inside a block", self.next.start)
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *texts: str) -> Token | None:
        """Takes the next token if it is one of these."""
        return self.take() if self.next.text in texts else None

    def unexpected(self, wanted: str) -> StanSyntaxError:
        return StanSyntaxError(f"`{self.next.text}` where {wanted} should be", self.next.start)

    def expect(self, text: str) -> Token:
        if self.next.text != text:
            raise self.unexpected(f"`{text}`")
        return self.take()

    def name(self) -> str:
        if self.next.kind != "name":
            raise self.unexpected("a name")
        return self.take().text

    def span(self, start: int) -> dict[str, Any]:
        """Returns the place of a node that runs from `start` to the last token taken."""
        return {"source": self.text, "start": start, "end": self.tokens[self.at - 1].end}

    def node(self, kind: type[E], start: int, label: str, *operands: Expression) -> E:
        self.expressions.append(node := kind(label, operands, **self.span(start)))
        return node

    def bracketed(self, opener: str, item: Callable[[], T]) -> tuple[T, ...]:
        """Reads a list with commas or a bar between its items."""
        start = self.expect(opener).start
        self.depth += 1
        if self.depth > self.MAX_NESTING:
            raise StanSyntaxError(f"brackets nested more than {self.MAX_NESTING} deep", start)
        items = [] if self.next.text == _CLOSERS[opener] else [item()]
        while self.accept(",", "|") and self.next.text != ")":
            items.append(item())
        self.expect(_CLOSERS[opener])
        self.depth -= 1
        return tuple(items)

    def enclosed(self, opener: str) -> Expression:
        """Reads one expression in parentheses, or between `?` and `:`."""
        start, items = self.next.start, self.bracketed(opener, self.expression)
        if len(items) != 1:
            raise StanSyntaxError(f"{len(items)} expressions where one should be", start)
        return items[0]

    def expression(self, loosest: str = "?") -> Expression:
        """Reads operators that bind at least as tightly as `loosest`.

        Those that wait for their last operand are on a stack, so that only brackets recurse.
        """
        waiting: list[tuple[int, int, str, list[Expression]]] = []
        while True:
            while prefix := self.accept("-", "+", "!"):
                waiting.append((_PRECEDENCE["prefix"], prefix.start, prefix.text, []))
            value = self.operand()
            level = _PRECEDENCE.get(self.next.text, -1) if self.next.kind == "symbol" else -1
            groups_right = self.next.text in ("?", "^", ".^")
            while waiting and waiting[-1][0] >= level + groups_right:
                _, start, operator, operands = waiting.pop()
                value = self.node(tree.Operation, start, operator, *operands, value)
            if level < _PRECEDENCE[loosest]:
                return value
            if self.next.text == "?":
                waiting.append((level, value.start, "?", [value, self.enclosed("?")]))
            else:
                waiting.append((level, value.start, self.take().text, [value]))

    def operand(self) -> Expression:
        """Reads an expression with no operator in front or between, such as `f(x)[1].2'`."""
        first = self.next
        value: Expression
        if first.text in ("(", "[", "{"):
            items = self.bracketed(first.text, self.expression)
            if first.text == "(" and len(items) == 1 and self.tokens[self.at - 2].text != ",":
                value = items[0]
                vars(value).update(self.span(first.start), is_parenthesised=True)
            else:
                value = self.node(tree.Collection, first.start, first.text, *items)
        elif first.kind in ("number", "string"):
            value = self.node(tree.Literal, first.start, self.take().text)
        elif self.name() and self.next.text == "(":
            items = self.bracketed("(", self.expression)
            value = self.node(tree.Call, first.start, first.text, *items)
        else:
            value = self.node(tree.Name, first.start, first.text)
            value.variable = self.scope.get(first.text)
        while True:
            if self.next.text == "[":
                indices = self.bracketed("[", self.index) or (
                    self.node(tree.Range, value.end, ":"),
                )
                value = self.node(tree.Index, first.start, "[", value, *indices)
            elif self.accept("'"):
                value = self.node(tree.Operation, first.start, "'", value)
            elif self.next.text[0] == "." and self.next.text[1:].isdecimal():
                value = self.node(tree.Projection, first.start, self.take().text[1:], value)
            else:
                return value

    def index(self) -> Expression:
        start = self.next.start
        lower = [] if self.next.text in (":", ",", "]") else [self.expression()]
        if not self.accept(":") and lower:
            return lower[0]
        upper = [] if self.next.text in (",", "]") else [self.expression()]
        label = f"{'a' if lower else ''}:{'b' if upper else ''}"
        return self.node(tree.Range, start, label, *lower, *upper)
