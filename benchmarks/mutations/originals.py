"""The tests' programs that are normalised, and that NUTS fits quickly and without warnings.

Whether bfcheck establishes a program's premises has no part in this choice.
"""

from benchmarks.mutations.model import Model
from tests.linting.correct import MEASURED
from tests.linting.hand_written import HAND_WRITTEN
from tests.linting.programs import DATA
from tests.simulate.derived.cases import CASES
from tests.simulate.derived.field import PROGRAMS

_CORRECT = """
truncated_tilde truncated_apart truncated_spelled_otherwise censored_lccdf zero_inflated hurdle
lp_functions own_lpdf_for_both own_lpmf jacobian jacobian_of_the_outcome schools_non_centred
truncated_hierarchy change_point ordinal correlation_matrix autoregression reduce_sum
one_running_sum pointwise_log_lik hand_written_prior bounds_from_data dependent_bounds
spike_and_slab hand_written_likelihood hand_written_in_a_running_sum residuals
hand_written_unit_information standardised_residuals hand_written_series hand_written_poisson
hand_written_exponential hand_written_meta_analysis stretched_beta scaled_by_data marginalised_sign
random_walk_with_a_start
"""
_HAND_WRITTEN = """
joint_normal sufficient_statistics loop_up_to_a_count count_from_one limit_in_the_data rate
geometric hazard survival
"""
_CASES = """
normal_scalar normal_regression student_t_and_cauchy lognormal gamma_and_inv_gamma
weibull_and_exponential beta_and_beta_proportion gumbel_logistic_double_exponential pareto
bernoulli_and_logit binomial_and_logit beta_binomial poisson_and_log negative_binomials
categorical_and_logit multinomial dirichlet normal_id_glm bernoulli_and_binomial_logit_glm
poisson_and_neg_binomial_2_log_glm truncated_one_side truncated_both_sides_vectorised
truncated_discrete lccdf_declared_bound lccdf_discrete loop_with_locals nested_loops while_loop
branches_on_covariates slices ragged_segments multi_indexing matrix_columns dependent_outcomes
outcome_as_number_of_trials reduce_sum lp_function missing_placeholders fixed_row_totals
shifted_lognormal log_with_jacobian logit_with_jacobian scaled_residuals shifted_poisson
log_in_transformed_data ar1_stationary_loop ar1_vectorised ar2 garch markov_chain q_learning
kumaraswamy discrete_weibull contaminant_rt zero_inflated_poisson zero_inflated_negative_binomial
hurdle_poisson hurdle_lognormal zero_one_inflated_beta
"""
_FIELD = """
truncated_normal zero_inflated_poisson processing_tree risk_aversion psychometric_lapse dogs dugongs
"""


def _on_shared_data(text):
    declared = Model(text, DATA).syntax.declared("data")
    return Model(text, DATA, frozenset(declared.keys() & {"y", "k", "rating"}))


ORIGINALS = {
    **{f"correct.{x}": _on_shared_data(MEASURED[x]) for x in _CORRECT.split()},
    **{
        f"hand_written.{x}": _on_shared_data(HAND_WRITTEN[x].program(is_right=True))
        for x in _HAND_WRITTEN.split()
    },
    **{f"cases.{x}": Model(CASES[x].stan, CASES[x].data) for x in _CASES.split()},
    **{f"field.{x}": Model(PROGRAMS[x].stan, PROGRAMS[x].data) for x in _FIELD.split()},
}
