"""Broken audits, each with what its first cause must say. All are variants of one normal mean."""

from typing import NamedTuple

from tests.linting.programs import stan

LIKELIHOOD = "target += normal_lpdf(y | mu, 1);"
NULL = stan("", "target += normal_lpdf(y | 0, 1);")
EFFECT = stan("real mu;", f"target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}")
HOOKS = """
import numpy as np
from scipy.stats import norm

WIDTHS = dict(H0=0, H1=1, H2=3)

def exact(y, width):
    spread = 1 + len(y) * width**2
    return 0.5 * (width * np.sum(y)) ** 2 / spread - 0.5 * np.log(spread)

def simulate(model, data, rng):
    mu = {draw}
    y = rng.normal(mu, 1, data["N"])
    {redraw}
    return dict(data=dict(y=y), parameters=dict(mu=mu) if WIDTHS[model] else dict(), {more})

def evidence(data, rng):
    y = np.asarray(data["y"])
    own = {{name: exact(y, width) for name, width in WIDTHS.items()}}
    {fault}
    return {{name: own[name] for name in {names}}}
"""
TWO, THREE = ["H0", "H1"], ["H0", "H1", "H2"]


class Broken(NamedTuple):
    says: list[str]
    models: dict[str, str] | list[str]
    hooks: dict[str, str] = {}  # noqa: RUF012
    keys: dict[str, object] = {}  # noqa: RUF012

    def run(self, project, seed):
        hooks = {
            "draw": "rng.normal(0, WIDTHS[model])",
            "names": list(self.models),
            **dict.fromkeys(("redraw", "more", "fault"), ""),
        }
        project.write("hooks.py", HOOKS.format(**hooks | self.hooks))
        keys = {"simulator": "hooks.py:simulate", "data": {"N": 6, "M": 2, "J": 3}, "seed": seed}
        if isinstance(self.models, list):
            estimator = {"method": "function", "function": "hooks.py:evidence"}
            keys |= {"models": self.models, "estimator": estimator, "simulations": 600}
        else:
            files = {
                name: project.write(f"{name}.stan", text).name for name, text in self.models.items()
            }
            keys |= {"models": files, "simulations": 20}
        project.spec(**keys | self.keys)
        return project.run()


def against_null(parameters, model):
    return {"H0": NULL, "H1": stan(parameters, model)}


def with_prior(prior):
    return against_null("real mu;", f"{prior} {LIKELIHOOD}")


WIDE = {"draw": "rng.normal(0, 3 * WIDTHS[model])"}
DENSITY = "norm.logpdf(y, mu).sum() + (norm.logpdf(mu, 0, 3) if WIDTHS[model] else 0)"
GALLERY = {
    "bounded_prior": Broken(
        ["H1.stan:11:", "`mu`", "target += log(2);"],
        against_null("real<lower=0> mu;", f"target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}"),
        {"draw": "abs(rng.normal(0, WIDTHS[model]))"},
    ),
    "bounded_prior_matched_to_the_bias": Broken(
        ["target += log(2);", "matches the constant bias"],
        against_null("real<lower=0> mu;", f"target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}"),
        {"draw": "abs(rng.normal(0, WIDTHS[model]))"},
        {"simulations": 100},
    ),
    "ordered": Broken(
        ["`c` is ordered", "lgamma(J + 1)"],
        against_null(
            "real mu; ordered[J] c;",
            f"target += normal_lpdf(mu | 0, 1) + normal_lpdf(c | 0, 1); {LIKELIHOOD}",
        ),
    ),
    "flat_prior": Broken(["`mu` has a flat or improper prior in H1"], with_prior("")),
    "dropped_constants": Broken(["drop constants", "+0.92"], with_prior("mu ~ normal(0, 1);")),
    "outcome_prior": Broken(
        ["depends on the outcome `y`"], with_prior("target += normal_lpdf(mu | mean(y), 1);")
    ),
    "other_simulator_with_density": Broken(
        ["program of H1 are different models"],
        {"H0": NULL, "H1": EFFECT},
        WIDE | {"more": f"log_density={DENSITY}"},
    ),
    "other_simulator": Broken(
        ["posterior of H1", "`mu`"],
        with_prior("target += normal_lpdf(mu | 0, 0.25);"),
        keys={"simulations": 120},
    ),
    "wrong_likelihood_in_one_of_three": Broken(
        ["posterior of H2", "`mu`"],
        {
            "H0": NULL,
            "H1": EFFECT,
            "H2": stan(
                "real mu;", "target += normal_lpdf(mu | 0, 3); target += normal_lpdf(y | -mu, 1);"
            ),
        },
        keys={"simulations": 75},
    ),
    "constant_in_a_likelihood": Broken(
        ["A constant bias", "H1", "missing normalising constant"],
        with_prior("target += normal_lpdf(mu | 0, 1); target += -0.4 * N;"),
        keys={"simulations": 120, "lint": False},
    ),
    # The small second term ties two observations together, so lint cannot integrate over them.
    "constant_in_an_unchecked_likelihood": Broken(
        ["A constant bias", "H1", "a constant missing from a likelihood"],
        with_prior(
            "target += normal_lpdf(mu | 0, 1); target += -0.4 * N + 0.2 * sin(mu + y[1] * y[2]);"
        ),
        keys={"simulations": 120},
    ),
    "constant_in_a_likelihood_with_lint": Broken(
        ["The likelihood of H1 has log mass", "matches the constant bias"],
        with_prior("target += normal_lpdf(mu | 0, 1); target += -0.4 * N;"),
        keys={"simulations": 120},
    ),
    "constant_bias": Broken(["A constant bias", "H1"], TWO, {"fault": "own['H1'] += 1"}),
    "large_constant_bias": Broken(["A constant bias", "H1"], TWO, {"fault": "own['H1'] -= 6"}),
    "noise": Broken(["are noisy"], TWO, {"fault": "own['H1'] += rng.normal(0, 2)"}),
    "overconfidence": Broken(["overconfident"], TWO, {"fault": "own['H1'] *= 3"}),
    "underconfidence": Broken(["underconfident"], TWO, {"fault": "own['H1'] /= np.log(10)"}),
    "upside_down": Broken(["the wrong way"], TWO, {"fault": "own['H1'] *= -1"}),
    "too_few_draws": Broken(
        ["Too few draws"],
        against_null(
            "real mu; vector[40] z;",
            f"target += normal_lpdf(mu | 0, 1) + student_t_lpdf(z | 1.5, 0, 1); {LIKELIHOOD}",
        ),
        keys={"simulations": 150, "sampler": {"chains": 1, "warmup": 80, "draws": 20}},
    ),
    "own_rejection": Broken(
        ["A constant bias", "Rejecting data sets inside the simulator", "`accept`"],
        TWO,
        {
            "redraw": "while abs(y.mean()) < 0.5:\n"
            "        y = rng.normal(rng.normal(0, WIDTHS[model]), 1, data['N'])"
        },
    ),
    "own_rejection_with_programs": Broken(
        [
            "A constant bias",
            "priors and likelihoods are normalised alike",
            "Rejecting data sets inside the simulator",
            "`accept`",
        ],
        {"H0": NULL, "H1": EFFECT},
        {
            "redraw": "while abs(y.mean()) < 0.9:\n"
            "        mu = rng.normal(0, WIDTHS[model]); y = rng.normal(mu, 1, data['N'])"
        },
        {"simulations": 150},
    ),
    "half_the_data": Broken(
        ["ignore part of the data"],
        TWO,
        {"fault": "own['H1'] = exact(y[:3], 1)"},
        {"witness": True},
    ),
    "one_of_three": Broken(["A constant bias", "H2"], THREE, {"fault": "own['H2'] += 1.5"}),
    "reference_of_three": Broken(
        ["A constant bias", "evidence of H0"], THREE, {"fault": "own['H0'] += 1.5"}
    ),
    "noisy_one_of_three": Broken(
        ["are noisy", "H1"], THREE, {"fault": "own['H1'] += rng.normal(0, 3)"}
    ),
    "noisy_reference_of_three": Broken(
        ["noisy", "evidence of H0"], THREE, {"fault": "own['H0'] += rng.normal(0, 3)"}
    ),
    # After a large first observation, the posterior is a long ridge that the chains crawl along.
    "fits_with_warnings": Broken(
        ["confined to fits with warnings"],
        against_null(
            "real mu; real v; vector[12] z;",
            f"""target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}
            if (y[1] < 0.5) target += std_normal_lpdf(v) + std_normal_lpdf(z);
            else target += normal_lpdf(v | 0, 300) + normal_lpdf(z | v, 0.1);""",
        ),
        keys={
            "simulations": 150,
            "sampler": {"chains": 2, "warmup": 100, "draws": 200, "max_treedepth": 5},
        },
    ),
    # After a large first observation, each `z` has two narrow modes that trap the chains.
    "too_many_modes": Broken(
        ["Missed modes", "did not find them all either", "`ordered`"],
        against_null(
            "real mu; vector[12] z;",
            f"""target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}
            if (y[1] < 0.5) target += std_normal_lpdf(z);
            else target += normal_lpdf(abs(z) | 1, 0.05) - 12 * log(2);""",
        ),
        keys={"simulations": 150, "sampler": {"chains": 2, "warmup": 100, "draws": 200}},
    ),
}
