"""Gives a program that knows its observations only by their intervals a density of their values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bfcheck.stan.factors.densities import Density, density_at, is_built_in
from bfcheck.stan.language.expressions import Call, Index, Name, Node, Operation, unparse, walk
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Tilde
from bfcheck.stan.rewrites.editing import unused_name, with_data


class Uncensored(NamedTuple):
    program: Program
    """Each row has the density of its value in `time`."""
    switched: Program
    """A row has that only where `switch` is 1."""
    time: str
    switch: str
    limits: list[str]


def with_true_values(program: Program) -> Uncensored | None:
    """Returns None unless it takes the difference of one CDF at two limits of a row."""
    flow = Flow(program.syntax)
    nodes = list(dict.fromkeys(walk(*(each for each in flow.statements if not each.function))))
    intervals = {node: ends for node in nodes if (ends := _ends_of_interval(node))}
    limits = list(dict.fromkeys(str(_array_of(x)) for each in intervals.values() for x in each))
    if not limits:
        return None
    pieces = {node: ends[0] for node, ends in intervals.items()}
    pieces |= {
        node: each
        for node in nodes
        if (each := density_at(node)) and _array_of(each) in limits and each.suffix != "cdf"
        if not getattr(node, "truncation", None)
    }
    time, switch = unused_name(program, "true_time"), unused_name(program, "bfcheck_is_exact")
    size = flow.data[limits[0]].sizes[0]

    def edits(written: Callable[[str, str, str], str]) -> Iterator[Edit]:
        for node, each in pieces.items():
            row, arguments = unparse(each.variate.operands[1]), unparse(*each.arguments)
            density, before = f"{each.family}_lpdf({time}[{row}] | {arguments})", unparse(node)
            if isinstance(node, Tilde):
                before = f"{each.family}_lpdf({unparse(each.variate)} | {arguments})"
            text = written(row, density, before)
            yield Edit(
                node.start, node.end, f"target += {text};" if isinstance(node, Tilde) else text
            )

    plain = program.edited(edits(lambda row, density, before: density))
    switched = program.edited(
        edits(lambda row, density, before: f"({switch}[{row}] ? {density} : {before})")
    )
    times = f"vector[{size}] {time};"
    switched = with_data(switched, f"{times} array[{size}] int {switch};")
    return Uncensored(with_data(plain, times), switched, time, switch, limits)


def _ends_of_interval(node: Node) -> tuple[Density, Density] | None:
    match node:
        case Call("log_diff_exp", (first, second)):
            suffixes = ["lcdf", "lccdf"]
        case Call("log", (Operation("-", (first, second)),)):
            suffixes = ["cdf"]
        case _:
            return None
    one, other = density_at(first), density_at(second)
    if not (one and other and _array_of(one) and _array_of(other) and is_built_in(one.family)):
        return None
    is_alike = one.signature == other.signature and one.suffix == other.suffix
    return (one, other) if is_alike and one.suffix in suffixes else None


def _array_of(density: Density) -> str | None:
    """Returns `t` for a density of `t[n]`, if that is one real number of the data."""
    match density.variate:
        case Index(operands=(Name(variable=variable) as array, _)) if variable:
            is_real = density.variate.type == ("real", 0, ())
            return array.label if is_real and variable.origin == "data" else None
    return None
