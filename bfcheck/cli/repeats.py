"""Refuses an option that takes one value and is given twice. Otherwise the last would win."""

from typing import Any

from typer.core import TyperCommand, TyperOption


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in (each for each in self.params if isinstance(each, TyperOption)):
            if given.count(option) > 1 and not (option.multiple or option.is_flag):
                name = max(option.opts, key=len)
                ctx.fail(f"{name} takes one value, and is given more than once. Keep one of them.")
        return super().parse_args(ctx, args)
