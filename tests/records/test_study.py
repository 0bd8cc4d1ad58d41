from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design, Simulation
from bfcheck.records.study import gather


def test_an_estimators_own_warning_is_stored_and_flags_its_simulation():
    plain, warned = Evidence(estimate=0), Evidence(estimate=0, own_warnings=["too few particles"])
    stored = [
        Simulation(index=at, true_model=0, evidence=[plain, each]).model_dump_json()
        for at, each in enumerate([plain, warned])
    ]
    assert "own_warnings" not in stored[0]
    design = Design(models=["A", "B"], priors=[0.5, 0.5])
    study = gather(design, map(Simulation.model_validate_json, stored), 2)
    assert study.flagged.tolist() == [False, True]
