"""Reads one model: a Stan file or a saved brms fit."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_fit
from bfcheck.base.text import decoded
from bfcheck.inputs.brms_fits import BrmsFit, read_fits
from bfcheck.inputs.data.sources import DataSources
from bfcheck.inputs.files import read_bytes, require_file
from bfcheck.models.stan import StanModel, compared
from bfcheck.records.options import Answers
from bfcheck.stan.brms.code import is_brms_code, with_bounded_categories
from bfcheck.stan.brms.default_priors import with_observed_minimum
from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.rewrites.loading import load_program


def model_of_file(path: Path, engine: str) -> StanModel:
    program = load_program(path)
    return StanModel(program, engine, brms=BrmsInfo() if is_exported(path) else None)


def is_exported(path: Path) -> bool:
    """Whether brms wrote this Stan file."""
    return is_brms_code(decoded(read_bytes(path, limits.DATA_BYTES)))


def model_of_fit(path: Path, fit: BrmsFit, engine: str) -> StanModel:
    """Its lines are numbered as in brms's `stancode(fit)`."""
    return StanModel(load_program(path, fit.program), engine, brms=fit.info)


def read_brms_info(path: Path) -> BrmsInfo:
    fix = "`bfcheck init` writes this file from a brms fit. Write it again, or leave the key out."
    try:
        return BrmsInfo.model_validate_json(decoded(read_bytes(path, limits.DATA_BYTES)))
    except ValidationError as error:
        why = f"this is no description of a brms fit: {error.errors()[0]['msg']}"
        raise InputError(why, str(path), fix=fix) from None


def ready_to_simulate(model: StanModel, data: Data) -> StanModel:
    """Returns a brms model in a form that can be simulated from, with the same density here."""
    # Checking the programs reports one that cannot be read, in Stan's words where it can.
    with suppress(InputError):
        if model.brms:
            source = with_observed_minimum(with_bounded_categories(model.source), data)
            return replace(model, source=source)
    return model


def read_one_model(
    path: Path, data: Path | Mapping[str, Any] | None, answers: Answers, engine: str
) -> tuple[StanModel, Data, list[str]]:
    """Returns a model that stands alone, its data, and notes on reading them."""
    require_file(path)
    (fit,) = read_fits([path]) if is_fit(path) else [None]
    model = model_of_fit(path, fit, engine) if fit else model_of_file(path, engine)
    model.check()
    (model,) = compared([model], None)
    notes = list(model.source.notes)
    sources = DataSources([model], answers, notes)
    values = model.unwrapped((fit.data if fit else {}) | sources.read(data) | sources.set_values)
    sources.refuse_missing(model, values, matrices_only=False)
    model.refuse_past_limits(values)
    sources.settle([(model, values)])
    model.conform(values, "Give it in the data.")
    return ready_to_simulate(model, values), values, notes
