"""Words the reasons for which `brms_export` gives no program and data, and what to do then."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.files import SAVE_ONE_FIT
from bfcheck.stan.brms.info import r_string

KEPT_OUTPUT = 600
MOST_VALUES = limits.DATA_BYTES // 8
WITHOUT_R = (
    "Or run `bfcheck init audits null.rds effect.rds` where there is R with brms. The folder that "
    "it writes needs neither."
)
EXPORT_BY_HAND = (
    "In the R session that made the models, write each with `writeLines(stancode(fit), "
    '"effect.stan")` and `jsonlite::write_json(unclass(standata(fit)), "effect.json", auto_unbox = '
    "TRUE, digits = NA)`, and give bfcheck the Stan files. Another session may code the predictors "
    "differently."
)
_MAKE_AGAIN = (
    "Make the model again from your own call of `brm`, which then needs no sampling: "
    "`saveRDS(brm(..., empty = TRUE), {new_file})`."
)
_OWN_NAMES = "If its formula uses a function or a variable of yours, put the values in its place."
_REFUSALS = {
    "no brms": (
        "{rscript} cannot load brms: {detail}",
        f'In that R, run `install.packages("brms")`, or set R_HOME to another R. {WITHOUT_R}',
    ),
    "unreadable": ("R's `readRDS` cannot read this file: {detail}", SAVE_ONE_FIT),
    "other class": (
        "this file holds an R object of class `{detail}`, not a `brmsfit`",
        SAVE_ONE_FIT,
    ),
    "data frame": (
        "this file holds a data frame, not a model",
        "Put it after `--data`, and give Stan files as the models. A brms fit carries its data.",
    ),
    "rstanarm": (
        "this is a fit of rstanarm, and bfcheck reads only those of brms",
        "Write the same model in brms, which need not sample it: `saveRDS({call}, prior = ..., "
        "empty = TRUE), {new_file})`. Give every prior, since the defaults differ. rstanarm's "
        "`prior_summary(fit)` shows the ones that it used, after any rescaling.",
    ),
    "multiple": (
        "this is a fit of `brm_multiple`, and several imputed data sets have no one Bayes factor",
        "Give bfcheck the fits to one of the data sets.",
    ),
    "too large": (
        f"the data of this fit are past the limit of {MOST_VALUES:,} values",
        "Check that this is the file you meant.",
    ),
    "coding": (
        "brms did not record how it coded {columns}, and the Bayes factor may depend on that",
        "{mend}",
    ),
    "other data": (
        "the data that brms now gives for this fit cannot be shown to be those that were fitted",
        f"Compute terms such as `factor(x)` as columns of your data. {_MAKE_AGAIN}",
    ),
    "other version": (
        "brms {installed} cannot give the data of this fit, which brms {saved_by} made: {detail}",
        f"{_MAKE_AGAIN} {_OWN_NAMES}",
    ),
    "failed": (
        "brms cannot give the program and data of this fit: {detail}",
        f"{_OWN_NAMES} {_MAKE_AGAIN} Or: {EXPORT_BY_HAND}",
    ),
}


def refusal(content: dict[str, Any], path: Path, rscript: str) -> InputError:
    columns = content.get("columns", [])
    words = content | {
        "rscript": rscript,
        "detail": content.get("detail", "")[:KEPT_OUTPUT],
        # Saving an unsampled model under the fit's own name would lose its draws.
        "new_file": r_string(path.with_stem(f"{path.stem}_empty").as_posix()),
        "columns": _named(columns),
        "mend": _mend(columns, path),
    }
    why, fix = (each.format_map(words) for each in _REFUSALS[content["refusal"]])
    return InputError(why, str(path), fix=fix)


def assumed_contrasts(columns: Sequence[str], path: Path) -> str:
    return (
        f"{path.name} does not record the contrasts of {_named(columns)}. Of R's own, only sum and "
        "Helmert contrasts give its coefficients' names. They give one Bayes factor here, though a "
        "coefficient's sign may be the opposite of yours. If you set contrasts from outside R, "
        f"such as `contr.equalprior`, the fit needs mending. {_mend(columns, path)}"
    )


def _named(columns: Sequence[str]) -> str:
    return listed([f"`{each}`" for each in columns])


def _mend(columns: Sequence[str], path: Path) -> str:
    file, names = r_string(path.as_posix()), ", ".join(map(r_string, columns))
    return (
        "In R, with the `options(contrasts)` and the locale that you made the model with, run "
        f"`fit <- readRDS({file}); for (x in c({names})) {{ f <- as.factor(fit$data[[x]]); "
        f"contrasts(f) <- contrasts(f); fit$data[[x]] <- f }}; saveRDS(fit, {file})`."
    )
