"""Reads a Stan program into typed trees. Checking that it is valid is left to Stan's compiler.

The array syntax and the `<-` from before Stan 2.33 are read just far enough to be upgraded.
"""

from typing import Any

from bfcheck.stan.language import syntax as tree
from bfcheck.stan.language.expression_parser import ExpressionParser, StanSyntaxError
from bfcheck.stan.language.expressions import Call, Expression, Node, Type, Variable
from bfcheck.stan.language.syntax import Guard, SizedType, Statement, Syntax
from bfcheck.stan.language.types import BASE_TYPES, type_of

_BLOCKS = (
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model",
    "generated quantities",
)  # fmt: skip
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", ".*=", "./=")


def parse(text: str) -> Syntax:
    """Parses a program whose includes are expanded and whose comments are blanked."""
    parser = _ProgramParser(text)
    while parser.next.kind != "end":
        parser.block()
    # Types come last, since a function may be called before it is defined.
    for expression in parser.expressions:
        expression.type = type_of(expression, parser.syntax)
    return parser.syntax


class _ProgramParser(ExpressionParser):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.syntax = Syntax()
        self.function = ""
        self.guard: Guard | None = None

    def place(self, start: int) -> dict[str, Any]:
        """Returns the fields that every statement has."""
        return self.span(start) | {"function": self.function, "guard": self.guard}

    def block(self) -> None:
        first = self.take()
        name = first.text
        if name in ("transformed", "generated"):
            name += " " + self.take().text
        if name not in _BLOCKS or name in self.syntax.blocks:
            raise StanSyntaxError(f"`{name}` where a new block should start", first.start)
        self.expect("{")
        outer, body = self.scope, list[Statement]()
        self.scope = outer.new_child() if name == "model" else outer
        while not self.accept("}"):
            origin = "local" if name == "model" else name
            body += self.definition() if name == "functions" else self.statement(0, origin)
        self.scope = outer
        self.syntax.blocks[name] = Statement(**self.place(first.start), keyword=name, body=body)

    def definition(self) -> list[Statement]:
        result = self.argument()
        arguments = self.bracketed("(", self.argument)
        self.function = result.name
        body = self.inside(None, 0, *arguments)
        self.function = ""
        overloads = self.syntax.functions.setdefault(result.name, [])
        overloads.append(tree.Function(result, arguments, body))
        return body

    def argument(self) -> Variable:
        start = (self.accept("data") or self.next).start
        kind = self.unsized_type()
        return Variable(self.name(), "argument", kind, **self.span(start))

    def unsized_type(self) -> Type:
        rank = 0
        if self.accept("array"):
            rank = max(len(self.bracketed("[", self.index)), 1)
        start, base = self.next.start, self.name()
        slots = self.bracketed("(", self.unsized_type) if base == "tuple" else ()
        if self.next.text == "[":
            written, start = Node(**self.span(start)), self.next.start
            self.bracketed("[", self.index)
            self.syntax.old_arrays.append((written, Node(**self.span(start))))
        return Type(base, rank, slots)

    def inside(self, guard: Guard | None, depth: int, *variables: Variable) -> list[Statement]:
        """Reads the body of a function, loop or branch, which sees these variables too."""
        outer = self.guard, self.scope
        self.guard, self.scope = guard, self.scope.new_child({v.name: v for v in variables})
        body = self.statement(depth)
        self.guard, self.scope = outer
        return body

    def statement(self, depth: int, origin: str = "local") -> list[Statement]:
        first = self.next
        if depth > self.MAX_NESTING:
            raise StanSyntaxError(
                f"statements nested more than {self.MAX_NESTING} deep", first.start
            )
        if first.text in BASE_TYPES or first.text == "array":
            return self.declarations(origin)
        if self.accept("profile"):
            self.bracketed("(", self.expression)
        body, headers = list[Statement](), list[Expression]()
        if self.opens_block() and self.take():
            self.scope = self.scope.new_child()
            while not self.accept("}"):
                body += self.statement(depth + 1)
            self.scope = self.scope.parents
        elif self.accept("for"):
            self.expect("(")
            variable = Variable(self.name(), "loop", **self.span(self.tokens[self.at - 1].start))
            self.expect("in")
            headers.append(self.index())
            variable.value = headers[0]
            self.expect(")")
            body = self.inside(Guard("for", headers[0], self.guard, variable), depth + 1, variable)
        elif self.accept("while"):
            headers.append(self.enclosed("("))
            body = self.inside(Guard("while", headers[0], self.guard), depth + 1)
        elif first.text == "if":
            guard = self.guard
            while self.accept("if"):
                headers.append(self.enclosed("("))
                body += self.inside(Guard("if", headers[-1], guard), depth + 1)
                guard = Guard("else", headers[-1], guard)
                if not self.accept("else"):
                    break
            else:
                body += self.inside(guard, depth + 1)
        else:
            return [self.simple_statement()]
        place = self.place(first.start)
        return [Statement(**place, keyword=first.text, expressions=tuple(headers), body=body)]

    def opens_block(self) -> bool:
        """Tells a block from the array in `{a, b} ~ normal(0, 1);`, which holds no statement."""
        if self.next.text != "{":
            return False
        unclosed = 0
        for at in range(self.at, len(self.tokens) - 1):
            text, following = self.tokens[at].text, self.tokens[at + 1].text
            unclosed += (text == "{") - (text == "}")
            if not unclosed or text == ";" or text + following == "{}":
                return bool(unclosed) or following not in ("~", "[")
        return True

    def simple_statement(self) -> Statement:
        at, first = self.at, self.next

        def ended(kind: type[Statement], *expressions: Expression, **fields: Any) -> Statement:
            self.expect(";")
            return kind(**self.place(first.start), expressions=expressions, **fields)

        if self.accept("break", "continue", "return") or first.text == ";":
            values = [] if self.next.text == ";" else [self.expression()]
            return ended(Statement, *values, keyword=first.text)
        left = self.expression()
        if first.text in ("target", "jacobian") and self.accept("+="):
            return ended(Statement, self.expression(), keyword=first.text)
        if isinstance(left, Call) and self.next.text == ";":
            return ended(Statement, left, keyword=left.label)
        if self.accept("~"):
            name, arguments = self.name(), self.bracketed("(", self.expression)
            limits = self.bracketed("[", self.index) if self.accept("T") else ()
            sides = zip(("lower", "upper"), limits, strict=False)
            cut = {side: limit for side, limit in sides if limit.label != ":"}
            fields = {"distribution": name, "arguments": arguments, "truncation": cut}
            return ended(tree.Tilde, left, *arguments, *cut.values(), variate=left, **fields)
        if self.next.text in _ASSIGNMENTS:
            operator = self.take().text
        else:
            # `x <- 1` has been read as a comparison, which is no statement.
            self.at = at
            left, operator = self.operand(), "<-"
            if not (
                self.text.startswith("<-", self.next.start) and self.take() and self.accept("-")
            ):
                raise StanSyntaxError(f"the statement that starts with `{first.text}`", first.start)
        value = self.expression()
        return ended(tree.Assignment, left, value, left=left, operator=operator, value=value)

    def declarations(self, origin: str) -> list[Statement]:
        start, fields = self.next.start, self.sized_type()
        declared: list[Statement] = []
        while not declared or self.accept(","):
            name = self.name()
            if self.next.text == "[" and not declared and not fields["array_dims"]:
                bracket = self.next.start
                self.bracketed("[", self.expression)
                self.syntax.old_arrays.append((fields["written_type"], Node(**self.span(bracket))))
                if self.next.text == ",":
                    raise self.unexpected("`;`")
            value = self.expression() if self.accept("=") else None
            fields["expressions"] = fields["type_expressions"] + ((value,) if value else ())
            self.scope[name] = new = tree.Declaration(
                name, origin, value=value, **fields, **self.place(start)
            )
            declared.append(new)
        end = self.expect(";").end
        for declaration in declared:
            declaration.end = end
        return declared

    def sized_type(self) -> dict[str, Any]:
        """Returns the fields of a declaration that its type gives."""
        start = self.next.start
        array_dims = self.bracketed("[", self.expression) if self.accept("array") else ()
        if self.next.text not in BASE_TYPES:
            raise self.unexpected("a type")
        base = self.take().text
        slots = self.bracketed("(", self.sized_type) if base == "tuple" else ()
        constraints = dict(self.bracketed("<", self.constraint)) if self.next.text == "<" else {}
        is_sized = BASE_TYPES[base].endswith(("vector", "matrix"))
        base_dims = self.bracketed("[", self.expression) if is_sized else ()
        inner = (each for slot in slots for each in slot["type_expressions"])
        parts = [each for slot in slots for each in slot["parts"]] or [
            SizedType(base, (), base_dims)
        ]
        return {
            "parts": tuple(one._replace(array_dims=array_dims + one.array_dims) for one in parts),
            "type": Type(BASE_TYPES[base], len(array_dims), tuple(each["type"] for each in slots)),
            "base": base,
            "written_type": Node(**self.span(start)),
            "array_dims": array_dims,
            "base_dims": base_dims,
            "constraints": constraints,
            "type_expressions": (*array_dims, *inner, *constraints.values(), *base_dims),
        }

    def constraint(self) -> tuple[str, Expression]:
        name = self.name()
        self.expect("=")
        return name, self.expression(loosest="+")
