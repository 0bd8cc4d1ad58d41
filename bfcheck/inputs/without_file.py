"""The audit that Stan files or brms fits on the command line stand for."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.base.disk import sha256
from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_fit, relative
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.brms_refusals import EXPORT_BY_HAND
from bfcheck.inputs.model_files import is_exported
from bfcheck.inputs.programs import model_names
from bfcheck.inputs.yaml_file import YamlDocument
from bfcheck.records.options import Hypotheses, Options


def as_audit_file(first: Path, options: Options, *, has_data: bool) -> YamlDocument:
    """Returns the audit file that the programs stand for."""
    programs = options.programs
    names, models = model_names(programs), []
    for program in programs:
        own = None if has_data else data_beside(first.parent / program)
        models.append({"stan": program, "data": relative(own, first.parent)} if own else program)
    keys = {
        "name": "-".join([*names, *_tested(options.hypotheses)]),
        "models": dict(zip(names, models, strict=True)),
        "constants": "full",
        "simulations": "auto",
    }
    return YamlDocument(str(first), keys, {})


def _tested(hypotheses: Hypotheses) -> Iterator[str]:
    """Yields the words that give each question about one model a stored run of its own."""
    if hypotheses.terms:
        yield "terms"
    if hypotheses.inclusion:
        yield f"inclusion-{hypotheses.inclusion}"
    if hypotheses.hypothesis:
        typed = "&".join(hypotheses.hypothesis).replace(" ", "")
        yield f"hypotheses-{sha256(typed.encode(errors='replace'))[:6]}"


def data_beside(program: Path) -> Path | None:
    """Returns the data of an exported brms model, each of which needs its own."""
    if is_fit(program) or not program.is_file() or not is_exported(program):
        return None
    if not (data := program.with_suffix(".json")).is_file():
        why = f"brms wrote this program, and its data are not beside it as {data.name}"
        fix = f"Give the saved fits instead. Or: {EXPORT_BY_HAND}"
        raise InputError(why, str(program), fix=fix)
    return data


def one_design_for_all(models: Sequence[Candidate], data: Data) -> list[str]:
    """Returns a note if brms models got one design matrix, or refuses them if that leaves twins."""
    readers = [x.stan for x in models if x.stan and x.stan.brms and "X" in data]
    readers = [each for each in readers if "X" in each.data_names]
    why = "brms models all got the design matrix `X` of `--data`, and so the same predictors"
    fix = "If their predictors differ, leave `--data` out, and put each model's data beside it."
    if len({each.source.digest for each in readers}) < len(readers):
        raise InputError(f"the {why}", readers[0].file, fix=f"{fix} {EXPORT_BY_HAND}")
    return [f"The {why}. {fix}"] if len(readers) > 1 else []
