"""An audit that is given as Stan files on the command line, with no audit file."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.errors import InputError
from bfcheck.paths import is_program, relative
from bfcheck.records.options import Options
from bfcheck.spec.files import missing_file_hint
from bfcheck.spec.yaml_file import Document

_EXAMPLE = "For example: bfcheck run h0.stan h1.stan --data data.json"


def options_for(
    paths: Sequence[Path], data: Path | None = None, outcome: Sequence[str] | None = None
) -> Options:
    """`paths` are one audit file, or Stan programs. Each `outcome` may list several, by commas."""
    programs, folder = list(filter(is_program, paths)), paths[0].parent
    if len(paths) > 1 and len(programs) < len(paths):
        odd = next(each for each in paths if each not in programs)
        why = "this is no `.stan` file, and one audit takes Stan programs or one audit file"
        raise InputError(why, str(odd), fix=_EXAMPLE)
    if len(programs) == 1:
        raise InputError("a Bayes factor needs two or more programs", str(paths[0]), fix=_EXAMPLE)
    for at, path in enumerate(programs):
        if not path.is_file():
            raise InputError("does not exist", str(path), fix=missing_file_hint(path))
        if any(map(path.samefile, programs[:at])):
            raise InputError("this program is given twice", str(path), fix=_EXAMPLE)
    names = [name.strip() for each in outcome or () for name in each.split(",")]
    return Options(
        programs=[relative(each, folder) for each in programs],
        data=relative(data, folder) if data else None,
        outcome=names or None,
    )


def model_names(programs: Sequence[str | Path]) -> list[str]:
    names: list[str] = []
    for stem in (Path(each).stem for each in programs):
        names.append(f"{stem}_{len(names) + 1}" if stem in names else stem)
    return names


def as_audit_file(first: Path, programs: Sequence[str]) -> Document:
    """Returns the audit file that the programs stand for."""
    names = model_names(programs)
    keys = {
        "name": "-".join(names),
        "models": dict(zip(names, programs, strict=True)),
        "constants": "full",
        "simulations": "auto",
    }
    return Document(str(first), keys, {})
