"""What lint found."""

from typing import Literal

from pydantic import Field

from bfcheck.records.base import Displayed, Record
from bfcheck.records.premise import Premise, PremiseName

Severity = Literal["error", "warning", "note"]


class Measured(Record):
    estimate: float
    mcse: float | None = None

    def negated(self) -> "Measured":
        """Of a log Bayes factor, that with its two models swapped."""
        return Measured(estimate=-self.estimate, mcse=self.mcse)


class Finding(Record):
    rule: str
    severity: Severity
    model: str
    file: str
    line: int
    message: str
    """It says what is wrong, and then how to fix it."""
    log_bf_shift: float | None = None
    """What the fault adds to this model's log Bayes factor over the others, if that is constant."""
    p_value: float | None = None
    """It is given only if the finding rests on a Monte Carlo estimate."""
    shift_mcse: float | None = Field(default=None, exclude_if=lambda error: error is None)
    """The error of `log_bf_shift` from sampling or integration, if it has any."""
    changes_shape: bool = Field(default=False, exclude_if=lambda changes: not changes)
    """Whether the fault is more than a constant, so that taking `log_bf_shift` off is no cure."""
    casts_doubt: bool = Field(default=False, exclude_if=lambda doubt: not doubt)
    """Whether it is a warning that leaves a premise unknown."""
    premise: PremiseName | None = Field(default=None, exclude=True)
    """The premise that it speaks against, if that is not its rule's."""
    problem: str = Field(default="", exclude=True)
    """The message without its advice, where `bf` shows the two apart."""

    @property
    def undermines(self) -> bool:
        return self.severity == "error" or self.casts_doubt

    @property
    def sentence(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class LintResult(Displayed):
    """What lint found in the programs of one comparison."""

    format: int = 1
    name: str
    verdict: Literal["pass", "fail", "inconclusive"]
    premises: list[Premise] = []
    log_prior_mass: dict[str, Measured] = {}
    log_joint_mass: dict[str, Measured] = Field(default={}, exclude_if=lambda masses: not masses)
    """The integral over parameters and outcomes, for each model where both parts were measured."""
    simulator_offset: dict[str, Measured] = Field(default={}, exclude_if=lambda each: not each)
    """Each program's log density less the simulator's, where that is constant."""
    findings: list[Finding] = []
    checked: dict[str, list[str]] = {}
    """For each model, the names of the rules that could be applied to it."""
    notes: list[str] = Field(default=[], exclude_if=lambda notes: not notes)
    """What was worked out in reading the data."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def cautions(self) -> list[str]:
        """The warnings of things that are sound if they are meant."""
        return [x.sentence for x in self.findings if x.severity == "warning" and not x.undermines]
