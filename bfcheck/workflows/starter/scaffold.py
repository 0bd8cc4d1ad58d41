"""A working example, an audit of the user's own programs, and a CI workflow."""

import json
import shlex
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from bfcheck.base.disk import write_file
from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_fit, relative
from bfcheck.inputs.brms_fits import read_fits
from bfcheck.inputs.files import require_file
from bfcheck.inputs.programs import model_names
from bfcheck.inputs.without_file import data_beside
from bfcheck.models.effects.priors import has_group_effects
from bfcheck.records.options import Options
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.factors.factorisation import Factorisation, known_outcomes
from bfcheck.stan.language.expressions import unparse, variables_in
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.loading import load_program

AUDIT = "audit.yaml"
_SIMULATOR = "simulator.py"


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("bfcheck.workflows.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.get_template(f"{template}.jinja").render(values)


def example(folder: Path) -> dict[Path, str]:
    return {folder / name: _render(name) for name in (AUDIT, _SIMULATOR, "h0.stan", "h1.stan")}


def _models(folder: Path, paths: Sequence[Path]) -> dict[str, dict[str, Any]]:
    """Describes each model. The `files` of a brms fit are its program, its data and its names."""
    for path in paths:
        require_file(path)
    saved = list(filter(is_fit, paths))
    fits, models = dict(zip(saved, read_fits(saved), strict=True)), {}
    for name, path in zip(model_names(paths), paths, strict=True):
        keys, files, fit = {"stan": relative(path, folder)}, {}, fits.get(path)
        if fit:
            keys = {
                "stan": f"{name}.stan",
                "data": f"{name}.json",
                "brms_info": f"{name}.brms.json",
            }
            texts = (
                fit.program,
                dump_data(fit.data),
                fit.info.model_dump_json(indent=1, exclude_defaults=True),
            )
            files = {
                folder / x: f"{y.rstrip()}\n" for x, y in zip(keys.values(), texts, strict=True)
            }
        program = load_program(path, fit.program if fit else None)
        syntax = program.syntax
        given = syntax.declared("parameters") | syntax.declared("transformed parameters")
        models[name] = {
            "path": keys["stan"],
            "entry": keys,
            "files": files,
            "program": program,
            "parameters": _types(syntax.declared("parameters")),
            "given": list(given),
            "data": syntax.declared("data"),
        }
    return models


def _types(declared: Mapping[str, Declaration]) -> dict[str, str]:
    return {name: unparse(each.written_type) for name, each in declared.items()}


def skeleton(folder: Path, paths: Sequence[Path]) -> dict[Path, str]:
    """Returns an audit with the outline of a simulator that is independent of the programs."""
    models = _models(folder, paths)
    data = {name: each for model in models.values() for name, each in model["data"].items()}
    lengths = {one.name for each in data.values() for one in variables_in(*each.dims[:1])}
    # Counts of things are fixed by the design. A lone real or an array is likelier observed.
    fixed = {
        name: 0 if name == "prior_only" else 20 if name in lengths else 3
        for name, each in data.items()
        if each.base == "int" and not each.dims
    }
    generated = _types({name: each for name, each in data.items() if name not in fixed})
    return {
        folder / AUDIT: _render("skeleton.yaml", models=models, fixed=fixed),
        folder / _SIMULATOR: _render("skeleton.py", models=models, generated=generated),
    }


def for_data(
    folder: Path,
    paths: Sequence[Path],
    data: Path | None,
    given: Options,
    *,
    observe: bool,
) -> dict[Path, str]:
    """Returns the audit that `run` makes of these files, or that with a hook to fill in."""
    models = _models(folder, paths)
    for model, path in zip(models.values(), paths, strict=True):
        if not data and (own := data_beside(path)):
            model["entry"]["data"] = relative(own, folder)
    outcome, answers = given.outcome, given.hypotheses.model_dump(exclude_defaults=True)
    answers |= given.answers.model_dump(exclude_defaults=True)
    keys: dict[str, Any] = {
        "models": models,
        "data": data and relative(data, folder),
        "outcome": outcome,
    }
    programs = [model["program"] for model in models.values()]
    known = known_outcomes(programs, outcome)
    keys["is_mixed"] = any(has_group_effects(Factorisation(each, known)) for each in programs)
    files = {folder / AUDIT: _render("derived.yaml", observe=observe, answers=answers, **keys)}
    files |= {path: text for model in models.values() for path, text in model["files"].items()}
    if observe:
        likeliest = (Factorisation(x, known, "likelihood").possible_outcomes()[0] for x in programs)
        names = outcome or {name for each in likeliest for name in each}
        declared = {name: x for model in models.values() for name, x in model["data"].items()}
        generated = _types({name: each for name, each in declared.items() if name in names})
        files[folder / _SIMULATOR] = _render("observe.py", models=models, generated=generated)
    return files


def workflow(folder: Path, source: str | None) -> dict[Path, str]:
    source = source or _installed_from()
    text = _render("workflow.yml", audits=shlex.quote(relative(folder, Path())), source=source)
    return {Path(".github", "workflows", "bfcheck.yml"): text}


def _installed_from() -> str | None:
    """Returns the hosted repository and commit of this installation, if it came from one."""
    origin = json.loads(metadata.distribution("bfcheck").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https":
        return None
    return (
        f"git+https://{url.netloc.rpartition('@')[2]}{url.path}@{origin['vcs_info']['commit_id']}"
    )


def write_new(files: dict[Path, str]) -> None:
    for path in files:
        if path.exists():
            why = "this file exists, so nothing was written"
            raise InputError(why, str(path), fix="Move it, or give `init` another folder.")
    for path, text in files.items():
        write_file(path, text)
