"""The families of checks. To add one, write a `Family` in a new module and list it here.

Reports read their titles from here, so no family imports SciPy until it measures something.
"""

from bfcheck.verdict.checks import calibration, dap, density, evidence, ranks, witness
from bfcheck.verdict.checks.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        density.Density(),
        evidence.EvidenceErrors(),
        dap.DataAveragedPosterior(),
        calibration.Calibration(),
        ranks.Ranks(),
        witness.Witness(),
    )
}
"""By name, in the order of the report."""
