import pytest

from tests.verdict.gallery import GALLERY

LONG = {
    "bounded_prior_matched_to_the_bias",
    "constant_in_a_likelihood_with_lint",
    "half_the_data",
    "large_constant_bias",
    "one_of_three",
    "too_many_modes",
    "underconfidence",
    "upside_down",
    "noisy_one_of_three",
    "noisy_reference_of_three",
    "own_rejection_with_programs",
    "wrong_likelihood_in_one_of_three",
}
CASES = [
    pytest.param(name, seed, marks=[pytest.mark.slow] * (seed > 1 or name in LONG))
    for name in GALLERY
    for seed in (1, 2, 3)
]


@pytest.mark.parametrize(("name", "seed"), CASES)
@pytest.mark.mostly_slow
def test_the_first_cause_is_the_fault(project, name, seed):
    result = GALLERY[name].run(project, seed)
    assert result.verdict == "fail"
    assert [each for each in GALLERY[name].says if each not in result.causes[0]] == []
    if "A constant bias" in GALLERY[name].says:
        assert all(cause.startswith("A constant bias") for cause in result.causes)
