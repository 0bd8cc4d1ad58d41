"""The pieces that a program adds up to its log density."""

from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.source.flow import Flow, Site
from bfcheck.source.program import Program
from bfcheck.source.syntax import Assignment, Declaration, Increment, Statement, Tilde
from bfcheck.source.tokens import Expression, names, spell, summands


class Addend(NamedTuple):
    site: Site
    tokens: Expression
    is_subtracted: bool = False


def addends(program: Program, flow: Flow) -> Iterator[Addend]:
    """Each `~` statement and each summand of a `target +=`, with running sums taken apart."""
    for site in flow.sites:
        statement = site.statement
        if isinstance(statement, Tilde):
            yield Addend(
                site, statement.variate + sum(statement.arguments, ()) + statement.truncation
            )
        elif isinstance(statement, Increment):
            for addend in _summands(program, site, statement.value):
                parts = None if addend.is_subtracted else _running_sum(program, flow, addend)
                yield from [addend] if parts is None else parts


def _summands(program: Program, site: Site, value: Expression) -> Iterator[Addend]:
    for tokens in filter(None, summands(value)):
        yield Addend(site, tokens, program.text[: tokens[0].start].rstrip().endswith("-"))


def _running_sum(program: Program, flow: Flow, total: Addend) -> list[Addend] | None:
    """The parts of a variable such as brms's `lprior`, if it is only ever added to."""
    if len(total.tokens) != 1:
        return None
    name, is_declared = total.tokens[0].text, False
    parts: list[Addend] = []
    for site in (each for each in flow.sites if each.scope == total.site.scope):
        statement = site.statement
        uses = [token for token in _read_by(statement) if token.text == name]
        if any(token != total.tokens[0] for token in uses) or any(
            name in names(guard.tokens) for guard in site.guards
        ):
            return None
        if isinstance(statement, Declaration) and statement.name == name:
            is_plain = statement.base == "real" and not (statement.dims or statement.constraints)
            if is_declared or not is_plain or site.guards != total.site.guards:
                return None
            is_declared = True
        elif isinstance(statement, Assignment) and name in names(statement.variable):
            operator = program.text[statement.variable[-1].end : statement.value[0].start].strip()
            is_first = operator == "=" and not parts and site.guards == total.site.guards
            is_late = statement.start > total.site.statement.start
            if is_late or spell(statement.variable) != name or not (operator == "+=" or is_first):
                return None
        else:
            continue
        parts += _summands(program, site, statement.value)
    return [part for part in parts if spell(part.tokens) != "0"] if is_declared else None


def _read_by(statement: Statement) -> Expression:
    if isinstance(statement, Tilde):
        return statement.variate + sum(statement.arguments, ())
    return getattr(statement, "value", ())
