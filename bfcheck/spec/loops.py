"""Whether a simulator seems to redraw its data until it likes them."""

import ast
import os
from contextlib import suppress
from pathlib import Path

from bfcheck.spec.audit import Audit


def find_rejection_loop(audit: Audit) -> str | None:
    """`file:line` of a loop that tries again, in the simulator or a function that it calls."""
    simulator = audit.spec.simulator
    reference = (simulator and (simulator.function or simulator.observe)) or ""
    own_file, _, name = reference.rpartition(":")
    functions: dict[str, tuple[str, ast.FunctionDef]] = {}
    # The simulator's own file comes last, so that its names win.
    for file in sorted(audit.scripts, key=lambda file: file == os.path.normpath(own_file)):
        with suppress(SyntaxError, ValueError):
            nodes = ast.walk(ast.parse(audit.scripts[file])) if file.endswith(".py") else ()
            functions |= {
                node.name: (file, node) for node in nodes if isinstance(node, ast.FunctionDef)
            }
    pending, seen = [name], set()
    while pending:
        if (current := pending.pop()) in seen or current not in functions:
            continue
        seen.add(current)
        file, function = functions[current]
        for node in ast.walk(function):
            is_recursive = isinstance(node, ast.Call) and ast.unparse(node.func) == current
            if isinstance(node, ast.stmt | ast.Call) and (is_recursive or _tries_again(node)):
                return f"{os.path.normpath(Path(audit.file).parent / file)}:{node.lineno}"
            if isinstance(node, ast.Call):
                pending.append(ast.unparse(node.func).rpartition(".")[2])
    return None


def _tries_again(loop: ast.AST) -> bool:
    """A loop that ends on a condition and keeps nothing, unlike a random walk or a filling list."""
    inside = list(ast.walk(loop))
    ends_early = any(isinstance(node, ast.Break | ast.Return) for node in inside)
    keeps = any(
        (isinstance(node, ast.AugAssign) and not isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Attribute) and node.attr in ("append", "extend"))
        for node in inside
    )
    return (isinstance(loop, ast.While) or (isinstance(loop, ast.For) and ends_early)) and not keeps
