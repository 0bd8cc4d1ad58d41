"""One density of a program, which can be written again whole or row by row."""

from dataclasses import dataclass
from typing import NamedTuple

from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.language.expressions import (
    Call,
    Index,
    Name,
    Operation,
    Type,
    summands,
    unparse,
)
from bfcheck.stan.language.program import Edit

_LISTS = (Type("vector"), Type("row_vector"), Type("real", 1), Type("int", 1))
_ELEMENTWISE = ("exp", "log", "sqrt", "square", "inv_logit", "Phi")


class Row(NamedTuple):
    """A term's variate and arguments for one row, in Stan."""

    variate: str
    arguments: list[str]
    index: str = ""
    size: str = ""
    loop: str = ""
    """What must come before a statement about it, unless the program has the loop already."""

    def each(self, statement):
        return f"{self.loop} {{ {statement} }}" if self.loop else statement


@dataclass(frozen=True)
class Term:
    factor: Factor

    @property
    def density(self):
        return self.factor.plain

    @property
    def statement(self):
        return self.factor.statement

    @property
    def family(self):
        return self.density.built_in

    @property
    def name(self):
        """The variable that its variate is, whole or at a loop's index."""
        match self.density.variate:
            case Name(name):
                return name
            case Index(_, (Name(name), Name(variable=index))) if index.origin == "loop":
                return name
        return None

    @property
    def variate(self):
        return unparse(self.density.variate)

    @property
    def arguments(self):
        return [unparse(each) for each in self.density.arguments]

    @property
    def suffix(self):
        if self.density.suffix != "~":
            return self.density.suffix.replace("lup", "lp")
        is_mass = self.family.is_discrete if self.family else self.is_of_integers
        return "lpmf" if is_mass else "lpdf"

    @property
    def is_of_integers(self):
        return self.density.variate.type.base == "int"

    @property
    def is_conditional(self):
        return any(each.kind != "for" for each in self.statement.guards)

    def call(self, variate=None, arguments=None, *, name=None):
        arguments = ", ".join(self.arguments if arguments is None else arguments)
        name = name or f"{self.density.family}_{self.suffix}"
        return f"{name}({variate or self.variate}{' | ' if arguments else ''}{arguments})"

    def stated(self, variate=None, arguments=None):
        """The statement in the program's own style."""
        if self.density.suffix != "~":
            return f"target += {self.call(variate, arguments)};"
        arguments = ", ".join(self.arguments if arguments is None else arguments)
        return f"{variate or self.variate} ~ {self.density.family}({arguments});"

    @property
    def row(self):
        """None unless it is a density of single numbers, each with numbers as arguments."""
        family, variate = self.family, self.density.variate
        parts = (variate, *self.density.arguments)
        if not family or family.is_joint or family.glm_of:
            return None
        if variate.type.is_scalar and (family.is_categorical or _are_scalars(parts)):
            if isinstance(variate, Index) and self.name:
                whole, index = variate.operands
                return Row(self.variate, self.arguments, index.label, _size(whole))
            return Row(self.variate, self.arguments)
        are_lists = all(each.type.is_scalar or each.type in _LISTS for each in parts)
        if family.is_categorical or variate.type not in _LISTS or not are_lists:
            return None
        first, *others = (_element(each, "ix") for each in parts)
        return Row(first, others, "ix", _size(variate), f"for (ix in 1:{_size(variate)})")


def _are_scalars(expressions):
    return all(each.type.is_scalar for each in expressions)


def _size(container):
    sizes = getattr(container.variable, "sizes", []) if isinstance(container, Name) else []
    return sizes[0] if sizes and sizes[0].isalnum() else f"num_elements({unparse(container)})"


def _element(node, index):
    """Writes `a + b * x` as `a + b * x[n]`."""
    match node:
        case _ if node.type.is_scalar:
            return unparse(node)
        case Name(name):
            return f"{name}[{index}]"
        case Call(name, (inner,)) if name in _ELEMENTWISE:
            return f"{name}({_element(inner, index)})"
        case Index(_, (Name(name), Name() as inner)) if inner.type == Type("int", 1):
            return f"{name}[{_element(inner, index)}]"
        case Operation(sign, (left, right)) if sign in ("+", "-", ".*", "./") or (
            sign in ("*", "/") and (left.type.is_scalar or right.type.is_scalar)
        ):
            text = f"{_element(left, index)} {sign[-1]} {_element(right, index)}"
            return f"({text})" if node.is_parenthesised else text
    return f"({unparse(node)})[{index}]"


def rewritten(factor, statements):
    """The edit that takes a factor out of its statement, and puts these statements before it."""
    old = factor.statement
    others = [] if old is factor.node else summands(old.expressions[0])
    rest = [f"{'-' if minus else '+'} {unparse(x)}" for x, minus in others if x is not factor.node]
    text = f"{statements} target += {' '.join(rest).removeprefix('+ ')};" if rest else statements
    is_in_braces = old.source[: old.start].rstrip().endswith(("{", "}", ";"))
    return Edit(old.start, old.end, text.strip() if is_in_braces else f"{{ {text.strip()} }}")


def signed(factor):
    return f"-({unparse(factor.node)})" if factor.is_subtracted else unparse(factor.node)


def stretched(term, arguments, factor):
    """The arguments with the scale multiplied by a factor, which is Stan text."""
    signs = {at: "*" if power > 0 else "/" for at, power in term.family.scale.items()}
    return [f"({x}) {signs[at]} {factor}" if at in signs else x for at, x in enumerate(arguments)]
