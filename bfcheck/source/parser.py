"""A statement-level parser for Stan. Types and expressions are left to Stan's own compiler."""

from bfcheck.source.syntax import (
    Assignment,
    Compound,
    Declaration,
    Effect,
    Function,
    Increment,
    Statement,
    Syntax,
    Tilde,
)
from bfcheck.source.tokens import (
    CLOSERS,
    OPENERS,
    Expression,
    Token,
    closing,
    split,
    tokenize,
    top_level,
)

MAX_NESTING = 100
BLOCKS = (
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model",
    "generated quantities",
)  # fmt: skip
SCALAR_TYPES = frozenset({"int", "real", "complex"})
TYPES = SCALAR_TYPES | {
    "vector", "row_vector", "matrix", "complex_vector", "complex_row_vector", "complex_matrix",
    "ordered", "positive_ordered", "simplex", "unit_vector", "sum_to_zero_vector",
    "sum_to_zero_matrix", "cholesky_factor_corr", "cholesky_factor_cov", "corr_matrix",
    "cov_matrix", "row_stochastic_matrix", "column_stochastic_matrix", "tuple",
}  # fmt: skip
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", ".*=", "./=")


class Unreadable(Exception):
    """The parser met something it does not understand, at this offset of the text."""

    def __init__(self, what: str, offset: int) -> None:
        super().__init__(what, offset)
        self.what = what
        self.offset = offset


def parse(text: str) -> Syntax:
    return _Parser(text).program()


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = tokenize(text)
        self.end_of_file = Token("end", "the end of the file", len(text.rstrip()))
        self.at = 0

    def program(self) -> Syntax:
        blocks: dict[str, Compound] = {}
        functions: list[Function] = []
        while self.at < len(self.tokens):
            first = self.take()
            name = first.text
            if name in ("transformed", "generated"):
                name += " " + self.take().text
            if name not in BLOCKS or name in blocks:
                raise Unreadable(f"`{name}` where a new block should start", first.start)
            self.expect("{")
            body: list[Statement] = []
            while self.next.text != "}":
                if name == "functions":
                    functions.append(self.function())
                else:
                    body += self.statement(depth=0)
            blocks[name] = Compound(start=first.start, end=self.take().end, body=tuple(body))
        return Syntax(blocks, tuple(functions))

    @property
    def next(self) -> Token:
        return self.tokens[self.at] if self.at < len(self.tokens) else self.end_of_file

    @property
    def end(self) -> int:
        return self.tokens[self.at - 1].end

    def take(self) -> Token:
        token = self.next
        if token is self.end_of_file:
            raise Unreadable("a program that ends inside a block", token.start)
        self.at += 1
        return token

    def expect(self, text: str) -> None:
        if self.next.text != text:
            raise Unreadable(f"`{self.next.text}` where `{text}` should be", self.next.start)
        self.take()

    def bracketed(self, opener: str) -> Expression:
        self.expect(opener)
        inside = self.until(OPENERS[opener])
        self.take()
        return inside

    def until(self, *stops: str) -> Expression:
        """The tokens up to a stop outside all brackets."""
        start, depth = self.at, 0
        while depth or self.next.text not in stops:
            token = self.take()
            depth += (token.text in OPENERS) - (token.text in CLOSERS)
            if depth < 0 or token.text == ";":
                raise Unreadable(f"`{token.text}` where `{stops[0]}` should be", token.start)
            if depth > MAX_NESTING:
                raise Unreadable(f"brackets nested more than {MAX_NESTING} deep", token.start)
        return self.tokens[start : self.at]

    def function(self) -> Function:
        start = self.next.start
        signature = self.until("{", ";")
        named = [at for at, token in top_level(signature) if token.kind == "name"]
        if not named or signature[-1].text != ")":
            raise Unreadable("this function signature", start)
        arguments = split(signature[named[-1] + 2 : -1], ",")
        return Function(
            name=signature[named[-1]].text,
            arguments=tuple(argument[-1].text for argument in arguments if argument),
            body=tuple(self.statement(depth=0)),
        )

    def statement(self, depth: int) -> list[Statement]:
        first = self.next
        if depth > MAX_NESTING:
            raise Unreadable(f"statements nested more than {MAX_NESTING} deep", first.start)
        if first.text in TYPES or first.text == "array":
            return self.declarations()
        if first.text in ("{", "if", "while", "for", "profile"):
            return [self.compound(depth + 1)]
        tokens = self.until(";")
        return [_simple_statement(tokens, first.start, self.take().end)]

    def compound(self, depth: int) -> Compound:
        first = self.take()
        body: list[Statement] = []
        if first.text == "{":
            while self.next.text != "}":
                body += self.statement(depth)
            return Compound(start=first.start, end=self.take().end, body=tuple(body))
        header = self.bracketed("(")
        body += self.statement(depth)
        if first.text == "if" and self.next.text == "else":
            self.take()
            body += self.statement(depth)
        variable = None
        if first.text == "for" and header:
            variable, header = header[0].text, header[2:]
        return Compound(
            start=first.start, end=self.end, header=header, loop_variable=variable, body=tuple(body)
        )

    def declarations(self) -> list[Statement]:
        """One declaration for each name of `real a, b = 2;`. They share the statement's span."""
        first = self.at
        array_dims: tuple[Expression, ...] = ()
        base_dims: tuple[Expression, ...] = ()
        constraints: dict[str, Expression] = {}
        if self.next.text == "array":
            self.take()
            array_dims = split(self.bracketed("["), ",")
        base = self.take()
        if base.text not in TYPES:
            raise Unreadable(f"the type `{base.text}`", base.start)
        if base.text == "tuple":
            self.bracketed("(")
        if self.next.text == "<":
            self.take()
            constraints = {part[0].text: part[2:] for part in split(self.until(">"), ",") if part}
            self.take()
        if base.text not in SCALAR_TYPES and base.text != "tuple":
            base_dims = split(self.bracketed("["), ",")
        type_tokens = self.tokens[first : self.at]
        variables = split(self.until(";"), ",")
        end = self.take().end
        found: list[Statement] = []
        for variable in variables or ((),):
            if not variable or variable[0].kind != "name":
                raise Unreadable("a declaration without a name", base.start)
            has_suffix = len(variable) > 1 and variable[1].text == "["
            suffix = variable[1 : closing(variable, 1) + 1] if has_suffix else ()
            rest = variable[1 + len(suffix) :]
            if (rest and rest[0].text != "=") or (suffix and (array_dims or len(variables) > 1)):
                raise Unreadable(f"the declaration of `{variable[0].text}`", variable[0].start)
            found.append(
                Declaration(
                    start=type_tokens[0].start,
                    end=end,
                    name=variable[0].text,
                    base=base.text,
                    type_tokens=type_tokens,
                    array_dims=array_dims or split(suffix[1:-1], ","),
                    base_dims=base_dims,
                    constraints=constraints,
                    value=rest[1:],
                    old_array_suffix=suffix,
                )
            )
        return found


def _simple_statement(tokens: Expression, start: int, end: int) -> Statement:
    if not tokens or tokens[0].text in ("print", "break", "continue"):
        return Statement(start=start, end=end)
    first = tokens[0].text
    if first == "return":
        return Effect(start=start, end=end, keyword=first, value=tokens[1:])
    for at, token in top_level(tokens):
        left, right = tokens[:at], tokens[at + 1 :]
        if token.text == "~" and left and len(right) > 2 and right[1].text == "(":
            close = closing(right, 1)
            return Tilde(
                start=start,
                end=end,
                variate=left,
                distribution=right[0].text,
                arguments=split(right[2:close], ","),
                truncation=right[close + 1 :],
            )
        if token.text in _ASSIGNMENTS and left and right:
            if first in ("target", "jacobian") and at == 1 and token.text == "+=":
                return Increment(start=start, end=end, value=right)
            return Assignment(start=start, end=end, variable=left, value=right)
    if len(tokens) > 2 and tokens[1].text == "(" and closing(tokens, 1) == len(tokens) - 1:
        return Effect(start=start, end=end, keyword=first, value=tokens)
    raise Unreadable(f"the statement that starts with `{first}`", start)
