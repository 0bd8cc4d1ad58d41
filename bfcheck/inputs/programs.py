"""The files that a command line names: one audit file, or Stan programs and brms fits."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_fit, is_program, relative
from bfcheck.inputs.files import SAVE_ONE_FIT, require_file
from bfcheck.records.options import Answers, Hypotheses, Options

ADD_MODELS = (
    'Give another, or say what to test in this one, as with `--hypothesis "b = 0"`. For a brms '
    "fit, `--terms` tests every term."
)
_EXAMPLE = "For example: bfcheck run h0.stan h1.stan --data data.json"
_BRMS_EXAMPLE = "For example: bfcheck run null.rds effect.rds"


def options_for(
    paths: Sequence[Path],
    data: Path | None = None,
    outcome: Sequence[str] | None = None,
    answers: Answers | None = None,
    hypotheses: Hypotheses | None = None,
) -> Options:
    """`paths` are one audit file, or models. Each `outcome` may list several, by commas."""
    programs, folder = list(filter(is_program, paths)), paths[0].parent
    example = _BRMS_EXAMPLE if any(map(is_fit, paths)) else _EXAMPLE
    if len(paths) > 1 and len(programs) < len(paths):
        odd = next(each for each in paths if each not in programs)
        why = "this is no `.stan` or `.rds` file, and one audit takes those or one audit file"
        is_workspace = odd.suffix.lower() in (".rda", ".rdata")
        raise InputError(why, str(odd), fix=SAVE_ONE_FIT if is_workspace else example)
    hypotheses = hypotheses or Hypotheses()
    if len(programs) == 1 and not hypotheses.are_given:
        raise InputError("a Bayes factor needs two or more programs", str(paths[0]), fix=ADD_MODELS)
    for at, path in enumerate(programs):
        require_file(path)
        if any(map(path.samefile, programs[:at])):
            raise InputError("this program is given twice", str(path), fix=example)
    names = [name.strip() for each in outcome or () for name in each.split(",")]
    return Options(
        programs=[relative(each, folder) for each in programs],
        data=relative(data, folder) if data else None,
        outcome=names or None,
        answers=answers or Answers(),
        hypotheses=hypotheses,
    )


def model_names(programs: Sequence[str | Path]) -> list[str]:
    names: list[str] = []
    for stem in (Path(each).stem for each in programs):
        names.append(f"{stem}_{len(names) + 1}" if stem in names else stem)
    return names
