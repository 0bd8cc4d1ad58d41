"""Stan's error messages, pointed at the user's own file and line."""

import re
from collections.abc import Mapping
from typing import Any

from bfcheck.base.errors import FitError, InputError
from bfcheck.stan.factors.missing_bounds import missing_bounds
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.language.tokens import tokenize

PROPER_PRIORS = "Give every parameter a proper prior. `bfcheck lint` names those that have none."
_LOCATION = re.compile(r"\s*\(?in '[^']*', line (\d+), column [^):]*\)?")
_CONSTRUCTS = {
    "STuple": ("tuples", "tuple"),
    "JacobianPE": ("`jacobian +=`", "jacobian"),
    "Complex": ("complex numbers", "complex"),
    "StochasticColumn": ("`column_stochastic_matrix`", "column_stochastic_matrix"),
    "StochasticRow": ("`row_stochastic_matrix`", "row_stochastic_matrix"),
}
_VARYING_INTEGER = (
    "an integer that depends on a parameter as a size, a range or a density's argument"
)
_LIMITS = {
    "gaussian_dlm_obs takes": ("`gaussian_dlm_obs`", "gaussian_dlm_obs"),
    "FnFatalError": ("`fatal_error` under a condition that depends on a parameter", "fatal_error"),
    "function inlining too deep": ("recursion whose depth depends on a parameter", ""),
    "boolean operator on parameters": ("`&&` or `||` on parameters, outside a condition", ""),
    "function eval": ("a recursive function that passes on part of a container", ""),
    "region produces nothing": ("a branch or loop on a parameter that computes nothing", ""),
    "int argument must be int data": (_VARYING_INTEGER, ""),
    "size expression needs unknown int": (_VARYING_INTEGER, ""),
    "is not known at compile time": (_VARYING_INTEGER, ""),
    "conditional arms of": ("`?:` on a parameter between arrays, or between different sizes", ""),
    "prod needs a nonempty": ("`prod` of this argument", "prod"),
}
"""Constructs that stanli refuses without calling them unsupported."""
_IN_BRANCH = "runtime-control region: "
_MOST_PARAMETERS_NAMED = 5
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
    if (
        "unsupported" in message
        or "mir: malformed" in message
        or _IN_BRANCH in message
        or any(each in message for each in _LIMITS)
    ):
        return unsupported(program, message)
    message = re.sub(r"stanli (compile|MIR check): |Exception: ", "", message).strip()
    fix = "Check the data against what the program does with it."
    if "outcome does not match matrix rows" in message:
        fix += f" The embedded engine cannot run a GLM with one row for all outcomes. {USE_CMDSTAN}"
    if located := _LOCATION.search(message):
        return InputError(_LOCATION.sub("", message), *program.place_of_line(int(located[1])), fix)
    first = re.match(r"\w*", message).group()  # type: ignore[union-attr]
    for statement in program.syntax.nodes():
        if isinstance(statement, Declaration) and statement.name == first:
            return InputError(message, *program.place_at(statement.start), fix)
    return InputError(message, program.file, _only_line_with(program, first), fix)


def why_not_generated(program: Program, warning: str) -> InputError:
    """Returns why stanli has no generated quantities. Told to interpret them, it does not warn."""
    if "unsupported" in warning:
        return unsupported(program, warning)
    failure = re.search(r"failed at every probe point \((.*?)[.!]?\), so ", warning)
    why = "this block fails wherever the embedded engine tries it"
    return InputError(
        f"{why} ({failure[1]})" if failure else why,
        *program.place_of_block("generated quantities"),
        f"Look for a `reject`, an index out of range or an invalid argument. {USE_CMDSTAN}",
    )


def no_start(
    program: Program, data: Mapping[str, Any], why: str = "", source: str = ""
) -> FitError:
    """Returns the error for a sampler that found no start. `why` is Stan's reason, if any."""
    sentences = [(why or "the density is zero at every point that was tried").rstrip(".!") + "."]
    found = {each.parameter: each for each in missing_bounds(Flow(program.syntax), data)}
    for parameter, prior, needed, needs_type in list(found.values())[:_MOST_PARAMETERS_NAMED]:
        file, line = program.place_at(parameter.start)
        prior_file, prior_line = program.place_at(prior.node.start)
        where = f"line {prior_line}" if prior_file == file else f"line {prior_line} of {prior_file}"
        remedy = f"Declare it with `{needed}`."
        if needs_type:
            remedy = f"Declare it as a `{needed}`."
        elif not parameter.is_plain_real:
            remedy = f"It must stay within `{needed}`, which `{parameter.base}` does not ensure."
        sentences.append(
            f"{file}:{line}: `{parameter.name}` can take values that its {prior.family} prior on "
            f"{where} rules out. {remedy}"
        )
    fix = "Check the bounds and the data, or give `sampler.init`."
    return FitError(f"sampling could not start{source}: {' '.join(sentences)}", fix=fix)


def sampling_failed(message: str) -> FitError:
    fix = PROPER_PRIORS if "improper" in message else None
    return FitError(f"sampling failed: {message}", fix=fix)


def unsupported(program: Program, message: str) -> InputError:
    detail = message.partition("unsupported ")[2].partition(" | ")[0]
    construct, word = f"this ({detail})", ""
    if function := re.search(r"(?:unsupported function|mir: malformed) (\w+)", message):
        construct, word = f"`{function[1]}`", function[1]
    if found := re.search(rf"{_IN_BRANCH}(?:function (?!can )(\w+)|.*?(\w*)$)", message):
        word = found[1] or found[2]
        what = f"`{word}`" if found[1] else f"this ({found[0].removeprefix(_IN_BRANCH)})"
        construct = f"{what} under a condition that depends on a parameter"
    for marker, named in (_CONSTRUCTS | _LIMITS).items():
        if marker in message:
            construct, word = named
    why = f"the embedded engine cannot run {construct}"
    stems = filter(None, (word, re.sub(r"_(lu?p[dm]f|lc?cdf)$", "", word)))
    starts = [
        token.start
        for stem in stems
        for token in tokenize(program.text)
        if token.text == stem or token.text.startswith(stem + "_")
    ]
    # A truncation calls functions that the program does not name.
    starts += [
        each.start for each in program.syntax.tildes() if word in ("min", "max") and each.truncation
    ]
    file, line = program.place_at(starts[0]) if starts else (program.file, None)
    return InputError(why, file, line, USE_CMDSTAN)


def _only_line_with(program: Program, function: str) -> int | None:
    spellings = (function, re.sub(r"_lu?p[dm]f$", "", function))
    places = {
        program.place_at(each.start) for each in tokenize(program.text) if each.text in spellings
    }
    own = [place.line for place in places if place.file == program.file]
    return own[0] if len(own) == len(places) == 1 else None
