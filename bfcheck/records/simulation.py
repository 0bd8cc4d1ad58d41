"""One simulation as it is stored, and the design that all simulations of a run share."""

from pydantic import Field

from bfcheck.records.base import Record
from bfcheck.records.evidence import Evidence

JOINT_DENSITY = "lp__"


class Acceptance(Record):
    """For each true model, how many extra data sets `accept` was shown, and how many it kept."""

    tried: list[int]
    kept: list[int]


class Simulation(Record):
    index: int
    """The simulation's position, counted from 0. Users see it counted from 1."""
    true_model: int | None = None
    true_values: dict[str, float] = Field(default={}, exclude_if=lambda values: not values)
    """The scalar parameters that generated the data, if the simulator gives them."""
    evidence: list[Evidence] = []
    ranks: dict[str, float] = {}
    """The true values' ranks among the model-averaged draws. Correct ones are uniform on (0, 1)."""
    own_ranks: dict[str, float] = {}
    """The true values' ranks among the draws of the true model alone."""
    witness: list[float] | None = None
    bridged: list[Evidence] = Field(default=[], exclude_if=lambda evidence: not evidence)
    """Bridge sampling's evidence, where Stan programs serve to check another estimator."""
    dropped: list[float] = Field(default=[], exclude_if=lambda constants: not constants)
    """Each model's log density as written, less the one with all constants. NaN if unknown."""
    failure: str | None = None
    """The reason why the simulation has no result, if it has none."""
    has_no_data: bool = Field(default=False, exclude_if=lambda has_none: not has_none)
    """Whether it failed because the parameters that were drawn give no data set."""
    acceptance: Acceptance | None = None
    data_checksum: float | None = None
    """A number made from the simulated values, which rounding hardly moves."""
    summaries: dict[str, float] = Field(default={}, exclude_if=lambda values: not values)
    """The means and SDs of its data, to hold the user's own against."""
    absurdity: str | None = Field(default=None, exclude_if=lambda how: not how)
    """How the data are wildly unlike the user's own, if they are."""


class Design(Record):
    """The models that are compared, and how the true one is drawn."""

    models: list[str]
    priors: list[float]
    """The chances of being the true model. Under posterior SBC, the first data update them."""
    offsets: list[float] | None = None
    """Under posterior SBC, each model's log evidence of the first data, up to a constant."""
    offset_errors: list[float] | None = None
    seed: int = 1
    inclusion: dict[str, list[str]] = Field(default={}, exclude_if=lambda features: not features)
    """For each feature, the models that have it."""

    def having(self, feature: str) -> list[bool]:
        """Returns for each model whether it has the feature."""
        return [name in self.inclusion[feature] for name in self.models]
