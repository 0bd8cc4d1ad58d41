"""CmdStan's values for the forms. After changing a form, store them again with

    python -m tests.stan.engines.differential.reference

All the forms go into a few programs, in which the data pick one form and its parameters.
"""

import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bfcheck.stan.engines import cmdstan_methods, toolchain
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.language.program import Program
from tests.helpers import DATA
from tests.stan.engines.differential.catalogue import GROUPS
from tests.stan.engines.differential.form import BLOCKS, Form, slope
from tests.stan.engines.differential.variables import NAME, Variable, variable

STORED = DATA / "cmdstan_values.npz"
_CONTAINER_BOUND = re.compile(r"=(\w\d[vrams]d?|\[.*?\]')")
# Edits to the generated C++. CmdStan's `log_prob` always drops constants, and has a flag for the
# Jacobian. Here the flag drops the constants instead, so that Stan itself says what the full
# density is. Whatever `log_prob` never calls is left out, which saves most of the compiling.
_EDITS = {
    r"return log_prob_impl<propto__, jacobian__>\(": (
        "if constexpr (!stan::is_var<T_>::value || !stan::is_std_vector<decltype(params_r)>::value)"
        " return 0; else return log_prob_impl<jacobian__, true>("
    ),
    r"(?m)^    (write_array|unconstrain_array|transform_inits)_impl\([^;]*;": "",
}


def stored() -> dict[str, np.ndarray]:
    """Returns for each form's key an array of [as written or in full, density or slope, point]."""
    with np.load(STORED) as file:
        return dict(zip(file["keys"].astype(str), file["values"], strict=True))


def computed(forms: Sequence[Form]) -> dict[str, np.ndarray]:
    named = {each.name: each for form in forms for each in form.variables}
    named.pop("x", None)
    # The data twin of each parameter stands in where the parameter is absent.
    named |= {f"{name}d": variable(f"{name}d") for name in named if not name.endswith("d")}
    shared = [named[name] for name in sorted(named)]
    data = {each.name: each.value for each in shared if each.block == "data"}
    executable = executable_of(_program(forms, shared))
    values = {}
    for number, form in enumerate(forms):
        used = {each.name for each in form.variables}
        picked = {"form": number, "uses": [int(each.name in used) for each in shared]}
        values[form.key] = _values(executable, dump_data(data | picked), form)
    return values


def executable_of(text: str) -> Path:
    program = Program("forms.stan", text, ())
    return toolchain.compiled(program, f"{toolchain.cmdstan_version()} {_EDITS}", _compile)


def _program(forms: Sequence[Form], shared: Sequence[Variable]) -> str:
    """Makes each parameter an array, which has one element if the form uses it and else none."""
    blocks = {block: [] for block in ("functions", *BLOCKS, "model")}
    blocks["data"] += ["int form;", f"array[{len(shared)}] int uses;"]
    for at, each in enumerate(shared):
        declared = each.type if each.block == "data" else _optional(each.type, f"uses[{at + 1}]")
        blocks[each.block].append(f"{declared} {each.name};")
    functions = {}
    for number, form in enumerate(forms):
        own = f"own{functions.setdefault(form.functions, len(functions))}"
        model = _at_parameters(form.model, "{0}[1]").replace("own", own)
        for each in form.declared:
            name, size = f"x_{number}", f"form == {number}"
            text = f"{_optional(each.type, size)} {name}"
            if each.value:
                # `rep_array` of an integer gives integers.
                text += (
                    f" = rep_array({'1.0 * ' * each.type.startswith('real')}{each.value}, {size})"
                )
            blocks[each.block].append(_at_parameters(text, "append_array({0}, {{{0}d}})[1]") + ";")
            model = re.sub(r"\bx\b", f"{name}[1]", model)
        blocks["model"].append(f"if (form == {number}) {{ {model} }}")
    blocks["functions"] = [text.replace("own", f"own{at}") for text, at in functions.items()]
    return "\n".join("\n".join([block + " {", *lines, "}"]) for block, lines in blocks.items())


def _optional(declared: str, size: str) -> str:
    declared = _CONTAINER_BOUND.sub(rf"=rep_array(\1, {size})", declared)
    if declared.startswith("array["):
        return declared.replace("[", f"[{size}, ", 1)
    return f"array[{size}] {declared}"


def _at_parameters(text: str, template: str) -> str:
    return NAME.sub(lambda name: name[0] if name[4] else template.format(name[0]), text)


def _compile(source: Path) -> Path:
    def run(*command):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, re.findall(".*error.*", done.stderr)[:40] or done.stderr

    cmdstan, header = toolchain.cmdstan_folder(), source.with_suffix(".hpp")
    run(cmdstan / "bin" / "stanc", f"--o={header}", source)
    code = header.read_text()
    for pattern, replacement in _EDITS.items():
        code, count = re.subn(pattern, replacement, code)
        assert count, pattern
    header.write_text(code)
    run("make", "-C", cmdstan, "O=0", "PRECOMPILED_HEADERS=false", source.with_suffix(""))
    return source.with_suffix("")


def _values(executable: Path, data: str, form: Form) -> np.ndarray:
    def at(points: np.ndarray, drops_constants: bool) -> list[np.ndarray]:
        given = json.dumps({"params_r": points.tolist()})
        rows = list(
            cmdstan_methods.log_prob(
                executable, data, 1, "unconstrained_params", given, drops_constants
            )
        )
        # CmdStan stops at a point that throws.
        if len(rows) < len(points):
            rows.append(np.full(1 + points.shape[1], np.nan))
        return rows + (at(points[len(rows) :], drops_constants) if len(rows) < len(points) else [])

    def measured(drops_constants: bool) -> list[np.ndarray]:
        rows = np.array(at(form.points, drops_constants))
        with np.errstate(invalid="ignore"):
            return [np.where(np.isnan(rows[:, 0]), -np.inf, rows[:, 0]), slope(rows[:, 1:])]

    return np.array([measured(True), measured(False)])


if __name__ == "__main__":
    found = {key: each for forms in GROUPS.values() for key, each in computed(forms).items()}
    np.savez_compressed(STORED, keys=np.array(list(found), "S"), values=list(found.values()))
