"""One simulation as it is stored, and the design that all simulations of a run share."""

from bfcheck.records.base import Record
from bfcheck.records.evidence import Evidence

JOINT_DENSITY = "lp__"


class Acceptance(Record):
    """Extra data sets shown to `accept` and never fitted, counted by true model."""

    tried: list[int]
    kept: list[int]


class Simulation(Record):
    index: int
    """From 0. Users see it counted from 1."""
    true_model: int | None = None
    evidence: list[Evidence] = []
    ranks: dict[str, float] = {}
    """Of the true values under the model average, uniform on (0, 1) when all is well."""
    own_ranks: dict[str, float] = {}
    """The same under the true model alone."""
    witness: list[float] | None = None
    failure: str | None = None
    """Why there is no result."""
    acceptance: Acceptance | None = None


class Design(Record):
    models: list[str]
    priors: list[float]
    """What the true model is drawn from: under posterior SBC, the posterior of the first data."""
    offsets: list[float] | None = None
    """Under posterior SBC, each model's log evidence of the first data, up to a constant."""
    offset_errors: list[float] | None = None
    seed: int = 1
