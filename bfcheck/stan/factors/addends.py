"""The pieces that a program adds up to its log density."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.stan.language.expressions import REAL, Expression, Name, summands, walk
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.syntax import Assignment, Declaration, Statement, Tilde


class Addend(NamedTuple):
    statement: Statement
    node: Tilde | Expression
    is_subtracted: bool = False


def addends(flow: Flow) -> Iterator[Addend]:
    """Yields each `~` statement and each summand of a `target +=`, with running sums split up."""
    computing = [each for each in flow.statements if each.keyword != "print"]
    uses = Counter(each.variable for each in walk(*computing) if isinstance(each, Name))
    for statement in flow.statements:
        if isinstance(statement, Tilde):
            yield Addend(statement, statement)
        elif statement.keyword in ("target", "jacobian"):
            for addend in _summands(statement, statement.expressions[0]):
                total = addend.node.variable if isinstance(addend.node, Name) else None
                parts = None
                # Its assignments, and this statement, must be the variable's only uses.
                if isinstance(total, Declaration):
                    assigned = flow.assignments[total]
                    if uses[total] == len(assigned) + sum(map(_adds_to_itself, assigned)) + 1:
                        parts = _running_sum(flow, total, addend)
                yield from [addend] if parts is None else parts


def _summands(statement: Statement, value: Expression | None) -> list[Addend]:
    return [Addend(statement, *each) for each in summands(value)] if value else []


def _adds_to_itself(assignment: Assignment) -> bool:
    """Whether it has the form `lp = lp + ...`."""
    first = summands(assignment.value)[0][0]
    is_itself = isinstance(first, Name) and first.variable is getattr(
        assignment.left, "variable", None
    )
    return is_itself and assignment.operator == "="


def _running_sum(flow: Flow, total: Declaration, use: Addend) -> list[Addend] | None:
    """Returns the parts of a variable such as brms's `lprior`, if it is only ever added to."""
    is_plain = total.type == REAL and not total.constraints and total in flow.statements
    if not is_plain or use.is_subtracted or total.guard is not use.statement.guard:
        return None
    parts = _summands(total, total.value)
    for each in flow.assignments[total]:
        is_first = each.operator == "=" and not parts and each.guard is total.guard
        is_added = isinstance(each.left, Name) and (
            each.operator in ("+=", "-=") or is_first or _adds_to_itself(each)
        )
        if not is_added or each.start > use.statement.start:
            return None
        own = _summands(each, each.value)[_adds_to_itself(each) :]
        parts += (
            part._replace(is_subtracted=part.is_subtracted != (each.operator == "-="))
            for part in own
        )
    return [part for part in parts if getattr(part.node, "label", "") != "0"]
