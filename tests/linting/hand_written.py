"""Hand-written likelihoods, each with a part that is right in one form and lost in another."""

import math
from typing import NamedTuple

from tests.linting.correct import PRIORS
from tests.linting.programs import BOTH, MU, normal, stan

_ROOTS = "- 0.5 * N * log(2 * pi())"
_LOST_ROOTS = 3 * math.log(2 * math.pi)
_PRECISION = """matrix[N, N] Q = diag_matrix(rep_vector(2, N));
for (n in 2:N) { Q[n, n - 1] = -0.5; Q[n - 1, n] = -0.5; }"""


def _with(statements, **blocks):
    return stan(BOTH, f"{PRIORS} {statements}", **blocks)


_COUNTS = stan("real mu;", f"{MU} k ~ poisson_log(mu);")
_TIMES = _with("y ~ lognormal(mu, sigma);")
_CENSORED = _with(
    """for (n in 1:N) if (censored[n]) target += weibull_lccdf(y[n] | sigma, 1);
    else y[n] ~ weibull(sigma, 1);"""
)


class HandWritten(NamedTuple):
    statements: str
    right: str
    wrong: str
    log_mass: float | None
    """Of the wrong form, if no parameter changes it."""
    partner: str = normal()

    def program(self, *, is_right):
        prepared = _PRECISION if "Q" in self.statements else ""
        return _with(self.statements % (self.right if is_right else self.wrong), prepared=prepared)


HAND_WRITTEN = {
    "joint_normal": HandWritten(
        """target += 0.5 * log_determinant(Q) - N * log(sigma)
        - 0.5 * quad_form(Q, y - mu) / square(sigma) %s;""",
        _ROOTS,
        "",
        _LOST_ROOTS,
    ),
    "determinant": HandWritten(
        f"""target += 0.5 * log_determinant(Q) %s
        - 0.5 * quad_form(Q, y - mu) / square(sigma) {_ROOTS};""",
        "- N * log(sigma)",
        "",
        None,
    ),
    "sufficient_statistics": HandWritten(
        """target += -N * log(sigma)
        - 0.5 * ((N - 1) * variance(y) + N * square(mean(y) - mu)) / square(sigma) %s;""",
        _ROOTS,
        "",
        _LOST_ROOTS,
    ),
    "rare_function": HandWritten(
        """real s = sigma * square(eigenvectors_sym(Q)[1, 1]);
        target += -N * log(%s * s) - sum(abs(y - mu)) / s;""",
        "2",
        "1",
        6 * math.log(2),
    ),
    "loop_up_to_a_count": HandWritten(
        "for (n in 1:N) { target += %s; for (j in 1:k[n]) target += mu - log(j); }",
        "-exp(mu)",
        "0",
        None,
        _COUNTS,
    ),
    "count_from_one": HandWritten(
        """for (n in 1:N) { target += log_inv_logit(mu) %s;
        for (j in 2:rating[n]) target += log1m_inv_logit(mu); }""",
        "",
        "+ log(2)",
        6 * math.log(2),
        stan("real mu;", f"{MU} for (n in 1:N) rating[n] - 1 ~ poisson_log(mu);"),
    ),
    "limit_in_the_data": HandWritten(
        "target += N * log(%s * sigma) - sigma * sum(y - L);", "1", "2", 6 * math.log(2), _TIMES
    ),
    "hurdle": HandWritten(
        """real s = sigma * square(eigenvectors_sym(Q)[1, 1]); for (n in 1:N) {
        if (y[n] == 0) target += log(0.3); else if (y[n] < 0) reject(n);
        else target += log(%s * s) - s * y[n]; }""",
        "0.7",
        "1",
        6 * math.log(1.3),
        _TIMES,
    ),
    "rate": HandWritten(
        "target += %s - sigma * sum(y);", "N * log(sigma)", "log(sigma)", None, _TIMES
    ),
    "geometric": HandWritten(
        "for (n in 1:N) target += k[n] * log_inv_logit(mu) %s;",
        "+ log1m_inv_logit(mu)",
        "",
        None,
        _COUNTS,
    ),
    "hazard": HandWritten(
        "for (n in 1:N) { if (!censored[n]) target += mu %s; target += -exp(mu) * y[n]; }",
        "",
        "+ log(2)",
        4 * math.log(2),
        _CENSORED,
    ),
    "survival": HandWritten(
        "for (n in 1:N) target += (censored[n] ? %s : mu) - exp(mu) * y[n];",
        "0",
        "-sigma",
        None,
        _CENSORED,
    ),
}
