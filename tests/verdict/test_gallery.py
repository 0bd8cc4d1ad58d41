import pytest

from tests.cases import slow
from tests.verdict.gallery import GALLERY

QUICK = {
    "bounded_prior",
    "constant_bias",
    "dropped_constants",
    "flat_prior",
    "noise",
    "other_simulator",
    "outcome_prior",
    "overconfidence",
}
CASES = [
    (name, seed) if name in QUICK and seed == 1 else slow(name, seed)
    for name in GALLERY
    for seed in (1, 2, 3)
]


@pytest.mark.parametrize(("name", "seed"), CASES)
def test_the_first_cause_is_the_fault(project, name, seed):
    result = GALLERY[name].run(project, seed)
    assert result.verdict == "fail"
    assert [each for each in GALLERY[name].says if each not in result.causes[0]] == [], (
        result.causes
    )
    if "A constant bias" in GALLERY[name].says:
        assert all(cause.startswith("A constant bias") for cause in result.causes)
