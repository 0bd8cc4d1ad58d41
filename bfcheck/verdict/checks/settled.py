"""The families whose checks are settled before the first simulation is fitted."""

from collections.abc import Iterator, Mapping, Sequence

from bfcheck.records.result import Check
from bfcheck.verdict.checks.family import CheckFamily, CheckInputs, Test

SETTLED_SHARE = 0.05
"""Each family's share of the false-alarm rate, in an audit that has such checks."""


def settled_level(alpha: float, checks: int) -> float:
    return alpha * SETTLED_SHARE / checks


class _Settled(CheckFamily):
    tests_simulations = False

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        return (each for each in inputs.settled if each.family == self.name)


class OwnDataChecks(_Settled):
    name = "own_data"
    title = "Your data"
    purpose = "On the real data, the audited method should agree with the safest one."
    description = "a second computation of the observed Bayes factor"
    tests: Mapping[str, Test] = {
        "own_method": Test("audited method"),
        "reported": Test("reported value"),
    }

    def called(self, check: Check) -> str:
        return "the reported value" if check.name == "reported" else "the method on your data"

    def caption(self, checks: Sequence[Check]) -> str:
        return "The statistic is that log BF less the one that `bfcheck bf` gives."


class SimulatorChecks(_Settled):
    name = "simulator"
    title = "Simulator"
    purpose = "The simulator should draw what the programs describe."
    description = "a comparison of the simulator's draws with the programs'"
    tests: Mapping[str, Test] = {"draws": Test("what it draws")}

    def caption(self, checks: Sequence[Check]) -> str:
        return (
            "The statistic is the largest difference between the simulator and the program in the "
            "share of draws that fall in some range."
        )
