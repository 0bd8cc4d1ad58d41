"""A fit that fails shows its diagnostics and a remedy, and in `replay` the true parameters."""

from tests.helpers import strict_json

STUCK = """
data { real y; }
parameters { real mu; }
model {
  mu ~ normal(0, 1);
  y ~ normal(mu, 1);
  if (y > 50 && mu != 0) reject("no move is allowed");
}
"""
SIMULATOR = """
def simulate(model, data, rng):
    mu = rng.normal()
    y = 100.0 if rng.random() < 0.3 else rng.normal(mu)
    return {"data": {"y": y}, "parameters": {"mu": mu}}
"""
KEYS = {
    "models": {"H0": "model.stan", "H1": "model.stan"},
    "sampler": {"init": 0, "warmup": 0, "draws": 50},
    "lint": False,
}


def test_bf(project):
    project.write("model.stan", STUCK)
    project.spec(**KEYS, data={"y": 100})
    done = project.command("bf", "audit.yaml")
    assert done.returncode == 3 and "H0: bridge sampling failed" in done.stderr
    assert "The chains had an R-hat of inf" in done.stderr and "400 diverged" in done.stderr
    assert "adapt_delta" in done.stderr


def test_replay(project):
    project.write("model.stan", STUCK)
    project.write("simulator.py", SIMULATOR)
    project.spec(**KEYS, simulator="simulator.py:simulate", simulations=12)
    number = project.run().simulations.failures[0].first
    done = project.command("replay", "run", number, "-o", "out.json")
    found = strict_json((project.folder / "out.json").read_text())
    assert done.returncode == 3 and found["diagnostics"]["divergences"] == 100
    assert f"{found['true_parameters']['mu']:.4g}" in done.stdout.partition("True parameters")[2]
    assert "The chains had an R-hat" in done.stdout and "adapt_delta" in done.stdout
