"""How the false-alarm rate is divided. Density takes its share first, since lint runs alone too."""

from bfcheck.spec.schema import Gate

DENSITY_SHARE = 0.05
SHARES = {
    "bias": 0.35,
    "dap_gaffke": 0.10,
    "miscalibration": 0.12,
    "brier": 0.06,
    "worst_miss": 0.02,
    "model index": 0.03,
    "model-averaged ranks": 0.09,
    "each model's ranks": 0.08,
    "witness": 0.10,
}


def lint_level(gate: Gate) -> float:
    return gate.alpha * DENSITY_SHARE
