"""How a data set becomes the features that a trained estimator reads."""

from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.features import compute_features
from bfcheck.estimators.learned.layout import Layout, check_shape, refuse_other_shape
from bfcheck.inputs.files import as_data
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.base import Record
from bfcheck.simulate.session import Session


class Inputs(Record):
    """The features are bfcheck's own if there is a layout, then the user's `summaries` if any."""

    layout: Layout | None
    shapes: dict[str, tuple[int | None, ...]]
    """The shape of each simulated variable, with None for a length that varies."""

    def features(self, session: Session, data_sets: Sequence[Data]) -> Floats:
        """Returns one row for each data set."""
        parts = [compute_features(self.layout, data_sets)] if self.layout else []
        if summaries := session.plan.audit.spec.summaries:
            parts.append(_summaries(session, summaries, data_sets))
        return np.hstack(parts)

    def check(self, data: Data) -> None:
        """Raises `InputError` unless the data are shaped like the training simulations."""
        if self.layout:
            check_shape(self.layout, data)
            return
        for name, shape in self.shapes.items():
            if name not in data:
                raise InputError(f"`{name}` is simulated, but is not in the data", fix="Add it.")
            refuse_other_shape(name, np.shape(data[name]), shape)


def _summaries(session: Session, reference: str, data_sets: Sequence[Data]) -> Floats:
    hook, rows = session.hook(reference), []
    for data in data_sets:
        announce(f"`{hook.name}`", session.plan.timeout)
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
