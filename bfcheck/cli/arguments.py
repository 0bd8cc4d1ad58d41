"""What bfcheck adds to Typer's reading of arguments: groups of options, and no silent repeats."""

import functools
from collections.abc import Callable, Container
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple, get_args

from typer.core import TyperCommand, TyperOption


class Group(NamedTuple):
    """Marks a parameter that is made from several options, which are the parameters of `make`."""

    make: Callable[..., Any]
    without: Container[str] = ()

    @property
    def options(self) -> list[Parameter]:
        parameters = signature(self.make).parameters.values()
        return [each for each in parameters if each.name not in self.without]


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the command as Typer needs it, with each group's options in the group's place."""
    groups, parameters = dict[str, Group](), list[Parameter]()
    for name, parameter in signature(command).parameters.items():
        _, marker = get_args(parameter.annotation)
        if isinstance(marker, Group):
            groups[name] = marker
            parameters += marker.options
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat_command(**given: Any) -> Any:
        for name, group in groups.items():
            given[name] = group.make(**{each.name: given.pop(each.name) for each in group.options})
        return command(**given)

    flat = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    flat_command.__signature__ = flat  # type: ignore[attr-defined]
    flat_command.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat_command


class StrictCommand(TyperCommand):
    """Refuses an option that takes one value and is given twice. Otherwise the last would win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in (each for each in self.params if isinstance(each, TyperOption)):
            if given.count(option) > 1 and not (option.multiple or option.is_flag):
                name = max(option.opts, key=len)
                ctx.fail(f"{name} takes one value, and is given more than once. Keep one of them.")
        return super().parse_args(ctx, args)
