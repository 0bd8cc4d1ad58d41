"""How often noisy code is taken to have changed, when it has and when it has not."""

import numpy as np
import pytest

from bfcheck.records.evidence import Diagnostics, Evidence
from bfcheck.records.simulation import Simulation
from bfcheck.store.journal import Journal
from bfcheck.workflows.audit.verifying import compare
from tests.cases import slow, slow_except

NOISES = {
    "normal": lambda rng: rng.normal(0, 0.05),
    "heavy tails": lambda rng: 0.05 * rng.standard_t(2),
    "rounded": lambda rng: round(rng.normal(0, 0.005), 2),
}


def share_changed(folder, noise, shift, trials=300):
    rng = np.random.default_rng(1)

    def compute(indices, shift=shift):
        for index in indices:
            evidence = [Evidence(estimate=0), Evidence(estimate=index + shift + noise(rng))]
            yield Simulation(index=index, true_model=0, evidence=evidence, data_checksum=index)

    journal = Journal(folder, "key")
    for simulation in compute(range(8 * trials), 0):
        journal.append(simulation)
    starts = range(0, 8 * trials, 8)
    return np.mean([bool(compare(compute, journal, range(at, at + 8)).changed) for at in starts])


@pytest.mark.parametrize("noise", slow_except(["heavy tails"], NOISES))
def test_noise_alone_is_seldom_taken_for_a_change(tmp_path, noise):
    assert share_changed(tmp_path, NOISES[noise], 0) <= 0.01


@pytest.mark.parametrize(
    ("noise", "shift"), [("normal", 0.3), slow("heavy tails", 3), slow("rounded", 0.2)]
)
def test_a_change_well_beyond_the_noise_is_found(tmp_path, noise, shift):
    assert share_changed(tmp_path, NOISES[noise], shift) >= 0.95


@pytest.mark.parametrize("other", [{"rhat": 1.02}, {"ess": 399.7}])
@pytest.mark.parametrize(("data", "changed"), [(1 + 1e-15, []), (1.001, [0])])
def test_another_processor_s_sampler_is_no_change_but_other_data_are(
    tmp_path, data, changed, other
):
    def simulation(rank, checksum, rhat=1.01, ess=400):
        diagnostics = Diagnostics(chains=2, draws=500, rhat=rhat, ess=ess)
        evidence = [Evidence(estimate=-3, mcse=0.05, diagnostics=diagnostics)] * 2
        return Simulation(index=0, evidence=evidence, ranks={"mu": rank}, data_checksum=checksum)

    journal = Journal(tmp_path, "key")
    journal.append(simulation(0.2, 1))
    found = compare(lambda indices: [simulation(0.3, data, **other) for _ in indices], journal, [0])
    assert (found.changed, found.unrepeatable) == (changed, None)
