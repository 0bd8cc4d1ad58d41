"""The rule that the engine gives the density which a second evaluator gives."""

from collections.abc import Iterator

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model in comparison.models:
        if not (found := model.engine.disagreement):
            continue
        engine, other = "The embedded engine", "cmdstan"
        if not model.engine.is_embedded:
            engine, other = "CmdStan", "embedded"
        second = "CmdStan" if model.engine.by_cmdstan else "a second evaluator"
        part = f"`{found.variable}`" if found.variable else "this statement"
        where = f" They first differ in {part}." if found.place else ""
        message = (
            f"{engine} and {second} give {model.name} log densities that are {abs(found.gap):.3g} "
            f"apart.{where} Use `--engine {other}`."
        )
        yield model.finding(RULE.name, "error", found.place, message)


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return bool(model.engine.agreed)


RULE = Rule("engine_density", "engine's density", "engine", _findings, _applies_to)
