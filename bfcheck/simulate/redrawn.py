"""The user's simulator for the covariates, and the derived one for parameters and outcomes.

Nothing can make the user's own code use a given true value, so `--fix` needs this.
"""

from collections.abc import Iterator

import numpy as np

from bfcheck.inputs.audit import Audit
from bfcheck.inputs.files import as_data
from bfcheck.simulate.base import Draw, Simulator
from bfcheck.simulate.derived import DerivedSimulator


class RedrawnSimulator:
    def __init__(self, audit: Audit, own: Simulator, derived: DerivedSimulator) -> None:
        self._audit, self._own, self._derived = audit, own, derived

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        fixed, program = self._audit.models[model].data, self._audit.stan_models[model]
        parameters = self._derived.parameters(model, rng)
        for draw, values in zip(self._own.stream(model, rng), parameters, strict=False):
            data = program.conform(fixed | draw.generated)
            outcomes, transformed = self._derived.outcomes(model, values, rng, data)
            yield Draw(model, draw.generated | outcomes, as_data(values | transformed))
