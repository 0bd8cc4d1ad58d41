"""A trained estimator: the features it takes, and the network or ABC table behind it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.errors import InputError
from bfcheck.heartbeat import announce
from bfcheck.learned.abc import RejectionTable
from bfcheck.learned.ensemble import Ensemble
from bfcheck.learned.features import Layout, check_shape, compute_features
from bfcheck.learned.shapes import refuse_other_shape
from bfcheck.records.base import Record
from bfcheck.records.evidence import Evidence
from bfcheck.runner.session import Session
from bfcheck.spec.files import as_data


class Inputs(Record):
    """How a data set becomes features: generic ones, the user's `summaries`, or both."""

    layout: Layout | None
    uses_summaries: bool
    shapes: dict[str, tuple[int | None, ...]]
    """Of the generated variables; None for a length that varies."""

    def features(self, session: Session, data_sets: Sequence[Data]) -> Floats:
        parts = [compute_features(self.layout, data_sets)] if self.layout else []
        if self.uses_summaries:
            parts.append(_summaries(session, data_sets))
        return np.hstack(parts)

    def check(self, data: Data) -> None:
        if self.layout:
            check_shape(self.layout, data)
            return
        for name, shape in self.shapes.items():
            if name not in data:
                raise InputError(f"`{name}` is simulated, but is not in the data", fix="Add it.")
            refuse_other_shape(name, np.shape(data[name]), shape)


def _summaries(session: Session, data_sets: Sequence[Data]) -> Floats:
    assert session.audit.spec.summaries
    hook, rows = session.hook(session.audit.spec.summaries), []
    for data in data_sets:
        announce(f"`{hook.name}`", session.timeout)
        rows.append(hook(as_data(data)))
    try:
        table = np.array(rows, dtype=np.float32).reshape(len(rows), -1)
    except (TypeError, ValueError):
        raise hook.error(
            "did not give numbers of one length", "Return a 1-D array of features."
        ) from None
    if not np.isfinite(table).all():
        raise hook.error("gave a value that is NaN or infinite", "Make every feature finite.")
    return table


@dataclass(frozen=True)
class Classifier:
    inputs: Inputs
    estimator: Ensemble | RejectionTable
    log_rates: Floats
    """Training on accepted data leaves out each model's acceptance rate. This puts it back."""

    def log_evidence(self, features: Floats) -> Floats:
        return self.estimator.log_evidence(features) + self.log_rates - self.log_rates[0]

    def evidence(self, session: Session, data: Data) -> list[Evidence]:
        return [
            Evidence(estimate=each)
            for each in self.log_evidence(self.inputs.features(session, [data]))[0]
        ]

    def to_arrays(self) -> dict[str, Any]:
        header = {
            "inputs": self.inputs.model_dump_json(),
            "is_abc": isinstance(self.estimator, RejectionTable),
        }
        return self.estimator.to_arrays() | {
            "log_rates": self.log_rates,
            "header": np.array(json.dumps(header).encode()),
        }

    @staticmethod
    def from_arrays(arrays: dict[str, Any]) -> "Classifier":
        header = json.loads(arrays["header"].item())
        estimator = (RejectionTable if header["is_abc"] else Ensemble).from_arrays(arrays)
        return Classifier(
            Inputs.model_validate_json(header["inputs"]), estimator, arrays["log_rates"]
        )
