"""The families of checks. To add one, write a `CheckFamily` in a new module and list it here.

Reports read their titles from here, so no family imports SciPy until it measures something.
"""

from bfcheck.verdict.checks import calibration, dap, density, evidence, ranks, settled, witness
from bfcheck.verdict.checks.family import CheckFamily

FAMILIES: dict[str, CheckFamily] = {
    family.name: family
    for family in (
        settled.OwnDataChecks(),
        density.DensityChecks(),
        settled.SimulatorChecks(),
        evidence.EvidenceErrors(),
        dap.DataAveragedPosterior(),
        calibration.Calibration(),
        ranks.Ranks(),
        witness.WitnessCheck(),
    )
}
"""By name, in the order of the report."""
