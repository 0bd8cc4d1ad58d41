"""A working example, a skeleton for the user's own programs, and a CI workflow."""

import json
import shlex
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from bfcheck.disk import write_file
from bfcheck.errors import InputError
from bfcheck.models.source.language.expressions import unparse, variables_in
from bfcheck.models.source.language.syntax import Declaration
from bfcheck.models.source.loading import load_program
from bfcheck.paths import relative
from bfcheck.spec.files import missing_file_hint

AUDIT = "audit.yaml"
_SIMULATOR = "simulator.py"


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("bfcheck.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.get_template(f"{template}.jinja").render(values)


def example(folder: Path) -> dict[Path, str]:
    return {folder / name: _render(name) for name in (AUDIT, _SIMULATOR, "h0.stan", "h1.stan")}


def skeleton(folder: Path, paths: Sequence[Path]) -> dict[Path, str]:
    models: dict[str, dict[str, Any]] = {}
    data: dict[str, Declaration] = {}
    for path in paths:
        if not path.is_file():
            raise InputError("does not exist", str(path), fix=missing_file_hint(path))
        syntax = load_program(path).syntax
        data |= syntax.declared("data")
        parameters = {
            name: unparse(each.written_type) for name, each in syntax.declared("parameters").items()
        }
        name = path.stem if path.stem not in models else f"{path.stem}_{len(models) + 1}"
        models[name] = {
            "path": relative(path, folder),
            "parameters": parameters,
        }
    lengths = {one.name for each in data.values() for one in variables_in(*each.dims[:1])}
    # Counts of things are fixed by the design. A lone real or an array is likelier observed.
    fixed = {
        name: 0 if name == "prior_only" else 20 if name in lengths else 3
        for name, each in data.items()
        if each.base == "int" and not each.dims
    }
    generated = {
        name: unparse(each.written_type) for name, each in data.items() if name not in fixed
    }
    return {
        folder / AUDIT: _render("skeleton.yaml", models=models, fixed=fixed),
        folder / _SIMULATOR: _render("skeleton.py", models=models, generated=generated),
    }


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
