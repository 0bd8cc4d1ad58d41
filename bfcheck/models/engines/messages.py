"""Stan's error messages, pointed at the user's own file and line."""

import re

from bfcheck.errors import InputError
from bfcheck.models.source.language.syntax import Declaration
from bfcheck.models.source.language.tokens import tokenize
from bfcheck.models.source.program import Program

_LOCATION = re.compile(r"\s*\(?in '[^']*', line (\d+), column [^):]*\)?")
_CONSTRUCTS = {
    "STuple": ("tuples", "tuple"),
    "JacobianPE": ("`jacobian +=`", "jacobian"),
    "Complex": ("complex numbers", "complex"),
    "StochasticColumn": ("`column_stochastic_matrix`", "column_stochastic_matrix"),
    "StochasticRow": ("`row_stochastic_matrix`", "row_stochastic_matrix"),
}
USE_CMDSTAN = (
    "Set `engine: cmdstan`, or pass `--engine cmdstan`. `bfcheck doctor` says how to get it."
)


def compiler_error(program: Program, message: str) -> InputError:
    """Returns stanc's syntax or semantic error, without its excerpt of the text in memory."""
    located = _LOCATION.search(message)
    why = " ".join(re.split(r" *-{20,}\n", message)[-1].split())
    file, line = program.place_of_line(int(located[1])) if located else (program.file, None)
    return InputError(why, file, line, "Correct the Stan program at or just before this line.")


def runtime_error(program: Program, message: str) -> InputError:
    """Returns the error for a failure to build the model on its data."""
    if "unsupported" in message:
        return unsupported(program, message)
    message = re.sub(r"stanli (compile|MIR check): |Exception: ", "", message).strip()
    fix = "Check the data against what the program does with it."
    if located := _LOCATION.search(message):
        return InputError(_LOCATION.sub("", message), *program.place_of_line(int(located[1])), fix)
    first = re.match(r"\w*", message).group()  # type: ignore[union-attr]
    for statement in program.syntax.nodes():
        if isinstance(statement, Declaration) and statement.name == first:
            return InputError(message, *program.place_at(statement.start), fix)
    return InputError(message, program.file, _only_line_with(program, first), fix)


def unsupported(program: Program, message: str) -> InputError:
    detail = message.partition("unsupported ")[2].partition(" | ")[0]
    construct, word = f"this ({detail})", ""
    if function := re.search(r"unsupported function (\w+)", message):
        construct, word = f"`{function[1]}`", function[1]
    for marker, named in _CONSTRUCTS.items():
        if marker in message:
            construct, word = named
    why = f"the embedded engine cannot run {construct}"
    for stem in filter(None, (word, re.sub(r"_lu?p[dm]f$", "", word))):
        for token in tokenize(program.text):
            if token.text == stem or token.text.startswith(stem + "_"):
                return InputError(why, *program.place_at(token.start), USE_CMDSTAN)
    return InputError(why, program.file, fix=USE_CMDSTAN)


def _only_line_with(program: Program, function: str) -> int | None:
    spellings = (function, re.sub(r"_lu?p[dm]f$", "", function))
    places = {
        program.place_at(each.start) for each in tokenize(program.text) if each.text in spellings
    }
    own = [place.line for place in places if place.file == program.file]
    return own[0] if len(own) == len(places) == 1 else None
