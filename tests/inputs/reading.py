"""Reads one data file for some programs, as a command does, but measuring in this process."""

import numpy as np
import pytest

from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.data import questions
from bfcheck.inputs.data.sources import DataSources
from bfcheck.models.stan import StanModel
from bfcheck.records.options import Answers


def program(data, model, parameters="real mu;", before=""):
    return f"{before} data {{ int N; {data} }} parameters {{ {parameters} }} model {{ {model} }}"


def read_alone(path):
    return DataSources([], Answers(), []).read(path)


def read_file(project, path, source, known=None, **answers):
    """Returns the data as lists, and the notes."""
    model, notes = StanModel(project.program(source)), []
    sources = DataSources([model], Answers(**answers), notes)
    sources.known |= known or {}
    data = model.unwrapped(sources.read(path) | sources.set_values)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(questions, "_in_another_process", _in_this_process)
        sources.settle([(model, (known or {}) | data)])
    return {name: np.asarray(each).tolist() for name, each in data.items()}, " ".join(notes)


def read_text(project, text, source, name="data.csv", **options):
    (project.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_file(project, project.folder / name, source, **options)


def _in_this_process(trials):
    outcomes = []
    for trial in trials:
        try:
            outcomes.append(questions._measure(None, trial))
        except (InputError, FitError) as error:
            outcomes.append(error)
    return outcomes
