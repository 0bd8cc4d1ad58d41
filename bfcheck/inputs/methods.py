"""The register of estimators: every value that `estimator.method` may have.

It is here, and names its classes as text, so that reading an audit file loads none of them.
"""

from typing import Literal, NamedTuple


class MethodEntry(NamedTuple):
    estimator: str
    """Its class in `bfcheck.estimators`, as `module:Class`."""
    needs: Literal["densities", "draws", "simulator", "data"]
    """What it works from: each model's density, one model's draws, simulations to learn from, or
    the data alone."""
    keys: tuple[str, ...] = ()
    """The keys that it takes under `estimator`, beside `method`."""
    citation: str | None = None
    """Completes "Bayes factors were estimated by" in a report's methods paragraph."""


_BRIDGE = (
    "bridge sampling (Meng and Wong, 1996), in its Warp-III form (Meng and Schilling, 2002) "
    "where that was more precise"
)
_WARP = "Warp-III bridge sampling (Meng and Schilling, 2002)"
_BRIDGE_KEYS = ("mcse", "modes", "cross_check")
_COLLAPSED = (
    "adaptive importance sampling with the normal effects integrated out in the proposal, or by "
    "bridge sampling (Meng and Wong, 1996) where that did not suit a model"
)
_SMC = "tempered sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006)"
_SAVAGE_DICKEY = (
    "the Savage–Dickey ratio (Dickey and Lientz, 1970) of two kernel density estimates, as in "
    "brms's `hypothesis()`"
)
_DEEPBF = "a classifier trained on simulations (Kim and Ročková, arXiv:2312.05411)"

METHODS = {
    "bridge": MethodEntry("careful:ConfiguredBridge", "densities", _BRIDGE_KEYS, _BRIDGE),
    "warp3": MethodEntry("careful:ConfiguredBridge", "densities", _BRIDGE_KEYS, _WARP),
    "collapsed": MethodEntry(
        "collapsed.estimator:Collapsed", "densities", _BRIDGE_KEYS, _COLLAPSED
    ),
    "smc": MethodEntry("smc:Smc", "densities", ("mcse",), _SMC),
    "savage_dickey": MethodEntry("savage_dickey:SavageDickey", "draws", (), _SAVAGE_DICKEY),
    "function": MethodEntry("external:OwnFunction", "data", ("function",)),
    "command": MethodEntry("external:OwnCommand", "data", ("command", "timeout")),
    "deepbf": MethodEntry("deepbf:DeepBF", "simulator", ("simulations", "inputs"), _DEEPBF),
    "abc": MethodEntry("abc:Abc", "simulator", ("simulations", "inputs"), "rejection ABC"),
}
