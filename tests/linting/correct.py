"""Correct, normalised programs in the styles that people write."""

from tests.linting.programs import BOTH, MU, NORMAL, SIGMA, normal, stan

PRIORS = f"{MU} {SIGMA}"
TAU = "target += cauchy_lpdf(tau | 0, 5) - cauchy_lccdf(0 | 0, 5);"
RATE = "real<lower=0, upper=1> p; real<lower=0> rate;"
RATE_PRIORS = "target += beta_lpdf(p | 1, 1) + gamma_lpdf(rate | 2, 1);"
LAPLACE = """real laplace_lpdf(vector v, real m, real s) {
  return -rows(v) * log(2 * s) - sum(abs(v - m)) / s; }"""
HAND_WRITTEN = (
    "target += -0.5 * N * log(2 * pi()) - N * log(sigma) - 0.5 * dot_self((y - mu) / sigma);"
)

MEASURED = {
    "truncated_tilde": stan(BOTH, f"{PRIORS} for (n in 1:N) y[n] ~ normal(mu, sigma) T[L, U];"),
    "truncated_in_loop": stan(
        BOTH,
        f"""{PRIORS} for (n in 1:N) {{ target += normal_lpdf(y[n] | mu, sigma);
        target += -log_diff_exp(normal_lcdf(U | mu, sigma), normal_lcdf(L | mu, sigma)); }}""",
    ),
    "truncated_apart": stan(BOTH, f"{PRIORS} {NORMAL} target += -N * normal_lccdf(L | mu, sigma);"),
    "truncated_spelled_otherwise": stan(
        BOTH,
        f"""vector[N] eta = mu * x; {PRIORS} target += normal_lpdf(y | eta, sigma);
        target += -normal_lccdf(L | mu * x, sigma);""",
    ),
    "censored_lccdf": stan(
        "real<lower=0> shape; real b;",
        """shape ~ gamma(2, 1); b ~ normal(0, 1); for (n in 1:N) {
        if (censored[n]) target += weibull_lccdf(y[n] | shape, exp(b * x[n]));
        else target += weibull_lpdf(y[n] | shape, exp(b * x[n])); }""",
    ),
    "log_mix": stan(
        "ordered[2] m; real<lower=0, upper=1> p;",
        """target += normal_lpdf(m | 0, 2) + log(2); for (n in 1:N)
        target += log_mix(p, normal_lpdf(y[n] | m[1], 1), normal_lpdf(y[n] | m[2], 1));""",
    ),
    "log_sum_exp": stan(
        "simplex[J] p; vector[J] m;",
        """p ~ dirichlet(rep_vector(2, J)); m ~ normal(0, 3); for (n in 1:N) {
        vector[J] lps = log(p); for (j in 1:J) lps[j] += normal_lpdf(y[n] | m[j], 1);
        target += log_sum_exp(lps); }""",
    ),
    "zero_inflated": stan(
        RATE,
        f"""{RATE_PRIORS} for (n in 1:N) {{ if (k[n] == 0)
        target += log_sum_exp(bernoulli_lpmf(1 | p),
                              bernoulli_lpmf(0 | p) + poisson_lpmf(0 | rate));
        else target += bernoulli_lpmf(0 | p) + poisson_lpmf(k[n] | rate); }}""",
    ),
    "hurdle": stan(
        RATE,
        f"""{RATE_PRIORS} for (n in 1:N) {{ if (k[n] == 0) target += log(p);
        else target += log1m(p) + poisson_lpmf(k[n] | rate) - log1m_exp(-rate); }}""",
    ),
    "lp_functions": stan(
        BOTH,
        "priors_lp(mu, sigma); likelihood_lp(y, mu, sigma);",
        functions="""void priors_lp(real m, real s) { target += normal_lpdf(m | 0, 1);
        target += normal_lpdf(s | 0, 1) + log(2); }
        void likelihood_lp(vector v, real m, real s) { target += normal_lpdf(v | m, s); }""",
    ),
    "own_lpdf_for_both": stan(
        f"{BOTH} vector[M] b;",
        f"{PRIORS} target += laplace_lpdf(b | 0, 1); target += laplace_lpdf(y | mu + b[1], sigma);",
        functions=LAPLACE,
    ),
    "own_lpmf": stan(
        "real<lower=0, upper=1> p;",
        "p ~ beta(0.5, 0.5); for (n in 1:N) k[n] ~ failures(p);",
        functions="real failures_lpmf(int n, real p) { return n * log1m(p) + log(p); }",
    ),
    "jacobian": stan(
        BOTH,
        f"{MU} target += inv_gamma_lpdf(square(sigma) | 2, 1); target += log(2 * sigma); {NORMAL}",
    ),
    "jacobian_of_the_outcome": stan(
        BOTH, f"{PRIORS} target += normal_lpdf(log(y) | mu, sigma); target += -sum(log(y));"
    ),
    "schools_centred": stan(
        "real mu; real<lower=0> tau; vector[N] theta;",
        f"mu ~ normal(0, 5); {TAU} theta ~ normal(mu, tau); y ~ normal(theta, se);",
    ),
    "schools_non_centred": stan(
        "real mu; real<lower=0> tau; vector[N] z;",
        f"mu ~ normal(0, 5); {TAU} z ~ std_normal(); y ~ normal(theta, se);",
        derived="vector[N] theta = mu + tau * z;",
    ),
    "offset_multiplier": stan(
        "real mu; real<lower=0> tau; vector<offset=mu, multiplier=tau>[J] a;",
        f"{MU} {TAU} a ~ normal(mu, tau); y ~ normal(a[g], 1);",
    ),
    "bugs_precisions": stan(
        "real mu; real<lower=0> within; real<lower=0> between; array[J] real a;",
        """mu ~ normal(0, 1000); within ~ gamma(0.001, 0.001); between ~ gamma(.001, .001);
        for (j in 1:J) a[j] ~ normal(mu, spread); y ~ normal(a[g], inv_sqrt(within));""",
        derived="real<lower=0> spread = inv_sqrt(between);",
    ),
    "beta_binomial_hierarchy": stan(
        "real<lower=0, upper=1> m; real<lower=1> size; vector<lower=0, upper=1>[N] p;",
        "size ~ pareto(1, 1.5); p ~ beta(m * size, (1 - m) * size); k ~ binomial(20, p);",
    ),
    "truncated_hierarchy": stan(
        "real mu; vector<lower=0>[J] a;",
        f"""{MU} target += normal_lpdf(a | mu, 1) - J * normal_lccdf(0 | mu, 1);
        y ~ normal(a[g], 1);""",
    ),
    "truncated_tilde_hierarchy": stan(
        "real<lower=0> m; real<lower=0> s; vector<lower=0>[J] a;",
        """m ~ normal(1, 1) T[0, ]; s ~ cauchy(0, 1) T[0, ];
        for (j in 1:J) a[j] ~ normal(m, s) T[0, ]; y ~ normal(a[g], 1);""",
    ),
    "matrix_of_effects": normal(
        "matrix[J, M] B; real<lower=0> tau;", f"{TAU} to_vector(B) ~ normal(0, tau);"
    ),
    "change_point": stan(
        "real<lower=0> early; real<lower=0> late;",
        "early ~ exponential(1); late ~ exponential(1); target += log_sum_exp(lp);",
        derived="""vector[N] lp = rep_vector(-log(N), N);
        for (s in 1:N) for (t in 1:N) lp[s] += poisson_lpmf(k[t] | t < s ? early : late);""",
    ),
    "horseshoe": stan(
        "vector[M] b; vector<lower=0>[M] local; real<lower=0> tau;",
        f"""target += cauchy_lpdf(local | 0, 1) + M * log(2); {TAU}
        b ~ normal(0, tau * local); y ~ normal(X * b, 1);""",
    ),
    "measurement_error": stan(
        f"{BOTH} vector[N] truth; real b;",
        f"""{PRIORS} b ~ cauchy(0, 0.707); truth ~ normal(mu, sigma); w ~ normal(truth, se);
        y ~ normal(b * truth, 1);""",
    ),
    "mediation": stan(
        "real a; real b;",
        "a ~ normal(0, 1); b ~ normal(0, 1 / sd(w)); w ~ normal(a * x, 1); y ~ normal(b * w, 1);",
    ),
    "missing_apart": normal("vector[M] missing;", "missing ~ normal(mu, sigma);"),
    "ordinal": stan(
        "ordered[J] cuts; real b;",
        "cuts ~ normal(0, 2); target += lgamma(J + 1); b ~ normal(0, 1);"
        " rating ~ ordered_logistic(b * x, cuts);",
    ),
    "lkj_centred": stan(
        "cholesky_factor_corr[M] C; vector<lower=0>[M] s; array[J] vector[M] b;",
        """C ~ lkj_corr_cholesky(2); s ~ exponential(1);
        b ~ multi_normal_cholesky(rep_vector(0, M), diag_pre_multiply(s, C));
        for (n in 1:N) y[n] ~ normal(X[n] * b[g[n]], 1);""",
    ),
    "correlation_matrix": normal("corr_matrix[J] R;", "R ~ lkj_corr(2);"),
    "covariance_matrix": normal("cov_matrix[M] S;", "S ~ inv_wishart(4, identity_matrix(M));"),
    "g_prior": stan(
        f"{BOTH} vector[M] b; real<lower=0> scale;",
        f"""{PRIORS} scale ~ inv_gamma(0.5, N / 2.0);
        b ~ multi_normal(rep_vector(0, M), scale * square(sigma) * V);
        y ~ normal(mu + X * b, sigma);""",
        prepared="matrix[M, M] V = inverse_spd(X' * X);",
    ),
    "autoregression": stan(
        f"{BOTH} real<lower=-1, upper=1> phi;",
        f"""{PRIORS} phi ~ uniform(-1, 1); y[1] ~ normal(mu, sigma / sqrt(1 - phi^2));
        for (t in 2:N) y[t] ~ normal(mu + phi * (y[t - 1] - mu), sigma);""",
    ),
    "state_space": stan(
        f"{BOTH} vector[N] h;",
        f"""{PRIORS} h[1] ~ normal(mu, 1); for (t in 2:N) h[t] ~ normal(h[t - 1], sigma);
        y ~ normal(h, 1);""",
    ),
    "reduce_sum": stan(
        BOTH,
        f"{PRIORS} target += reduce_sum(part_lpdf, to_array_1d(y), 1, mu, sigma);",
        functions="""real part_lpdf(array[] real v, int first, int last, real m, real s) {
        return normal_lpdf(v | m, s); }""",
    ),
    "one_running_sum": stan(
        BOTH,
        """real lp = normal_lpdf(mu | 0, 1); lp += normal_lpdf(sigma | 0, 1) + log(2);
        for (n in 1:N) lp += normal_lpdf(y[n] | mu, sigma); target += lp;""",
    ),
    "pointwise_log_lik": stan(
        BOTH,
        f"{PRIORS} target += sum(log_lik);",
        derived="vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, sigma);",
    ),
    "hand_written_prior": stan(
        BOTH, f"target += -0.5 * square(mu) - 0.5 * log(2 * pi()); target += -sigma; {NORMAL}"
    ),
    "bounds_from_data": normal("real<lower=L, upper=U> c;", "target += -log(U - L);"),
    "dependent_bounds": normal(
        "real<lower=0, upper=1> a; real<lower=0, upper=a> b;", "target += -log(a);"
    ),
    "spike_and_slab": normal(
        "real b;", "target += log_mix(0.5, normal_lpdf(b | 0, 0.3), normal_lpdf(b | 0, 2));"
    ),
    "hand_written_likelihood": stan(BOTH, f"{PRIORS} {HAND_WRITTEN}"),
    "hand_written_in_a_running_sum": stan(
        "real mu;",
        """real lp = normal_lpdf(mu | 0, 1);
        for (n in 1:N) lp = lp - 0.5 * square(y[n] - mu) - 0.5 * log(2 * pi()); target += lp;""",
    ),
    "residuals": stan(BOTH, f"{PRIORS} target += normal_lpdf(y - mu | 0, sigma);"),
    "hand_written_unit_information": stan(
        "real mu;",
        """target += -0.5 * square(mu) / N; target += -0.5 * log(2 * pi() * N);
        y ~ normal(mu, 1);""",
    ),
    "standardised_residuals": stan(
        BOTH, f"{PRIORS} (y - mu * x) / sigma ~ std_normal(); target += -N * log(sigma);"
    ),
    "moving_average": stan(
        f"{BOTH} real theta;",
        f"""vector[N] e; {PRIORS} theta ~ normal(0, 0.5); e[1] = y[1] - mu;
        for (t in 2:N) e[t] = y[t] - mu - theta * e[t - 1]; e ~ normal(0, sigma);""",
    ),
    "hand_written_series": stan(
        "real phi;",
        """phi ~ normal(0, 0.5); target += -0.5 * square(y[1]) - 0.5 * N * log(2 * pi());
        for (t in 2:N) target += -0.5 * square(y[t] - phi * y[t - 1]);""",
    ),
    "hand_written_poisson": stan(
        "real a; real b;",
        """vector[N] eta = a + b * x; a ~ normal(0, 1); b ~ normal(0, 1);
        for (n in 1:N) target += k[n] * eta[n] - exp(eta[n]) - lgamma(k[n] + 1);""",
    ),
    "hand_written_exponential": stan(
        "real<lower=0> rate;", "rate ~ gamma(2, 1); target += N * log(rate) - rate * sum(y);"
    ),
    "hand_written_meta_analysis": stan(
        "real mu; real<lower=0> tau;",
        f"""vector[N] v = square(se) + square(tau); {MU} {TAU}
        target += -0.5 * sum(log(2 * pi() * v)); target += -0.5 * sum(square(y - mu) ./ v);""",
    ),
    "box_cox": stan(
        f"{BOTH} real<lower=0> power;",
        f"""{PRIORS} power ~ lognormal(0, 0.5); (pow(y, power) - 1) / power ~ normal(mu, sigma);
        target += (power - 1) * sum(log(y));""",
    ),
    "other_units": stan(
        BOTH,
        f"{PRIORS} seconds ~ normal(mu, sigma); target += N * log(0.001);",
        prepared="vector[N] seconds = 0.001 * y;",
    ),
    "shifted_lognormal": stan(
        f"{BOTH} real<lower=0, upper=min(y)> shift;",
        f"{PRIORS} shift ~ exponential(5); y - shift ~ lognormal(mu, sigma);",
    ),
    "stretched_beta": normal(
        "real<lower=L, upper=U> c;",
        "target += beta_lpdf((c - L) / (U - L) | 2, 2) - log(U - L);",
    ),
    "scaled_by_data": normal(
        "vector[J] c;", "target += std_normal_lpdf(c ./ widths) - sum(log(widths));"
    ),
    "marginalised_sign": stan(
        "real<lower=0> mu;",
        """mu ~ exponential(1); target += log(0.5);
        target += log_sum_exp(normal_lpdf(y | mu, 1), normal_lpdf(y | -mu, 1));""",
    ),
    "hidden_markov": stan(
        "ordered[2] m; real<lower=0, upper=1> stay;",
        """vector[2] a = rep_vector(log(0.5), 2); m ~ normal(0, 2); target += log(2);
        for (t in 1:N) a = [log_mix(stay, a[1], a[2]) + normal_lpdf(y[t] | m[1], 1),
                            log_mix(stay, a[2], a[1]) + normal_lpdf(y[t] | m[2], 1)]';
        target += log_sum_exp(a);""",
    ),
    "rates_under_a_vague_prior": stan(
        "real mu; real<lower=0> spread; vector[N] effect;",
        """mu ~ normal(0, 1000); spread ~ inv_gamma(0.001, 0.001);
        effect ~ normal(mu, sqrt(spread)); k ~ binomial(20, rate);""",
        derived="vector<lower=0, upper=1>[N] rate = inv_logit(effect);",
    ),
    "gaussian_process": stan(
        "real<lower=0> length; real<lower=0> sigma;",
        f"""length ~ inv_gamma(5, 5); {SIGMA} y ~ multi_normal(rep_vector(0, N),
        add_diag(gp_exp_quad_cov(to_array_1d(x), 1, length), square(sigma)));""",
    ),
    "random_walk_with_a_start": stan(
        "vector[N] u;",
        "u[1] ~ normal(0, 1); u[2:N] - u[1:(N - 1)] ~ normal(0, 0.5); y ~ normal(u, 1);",
    ),
    "vague_with_a_jacobian": stan(
        BOTH,
        f"{MU} target += gamma_lpdf(sigma^-2 | 0.001, 0.001) + log(2) - 3 * log(sigma); {NORMAL}",
    ),
    "censored_latent": normal("vector<lower=U>[M] beyond;", "beyond ~ normal(mu, sigma);"),
    "missing_merged": stan(
        f"{BOTH} vector[M] missing;", f"{PRIORS} append_row(y, missing) ~ normal(mu, sigma);"
    ),
    "one_lp_function_for_both": stan(
        "vector[M] b;",
        "standard_lp(b); standard_lp(y - X * b);",
        functions="void standard_lp(vector v) { target += std_normal_lpdf(v); }",
    ),
}

AMBIGUOUS = {
    "wiener": stan(
        "real<lower=0> a; real v; real<lower=0, upper=min(y)> t0;",
        "a ~ gamma(4, 2); v ~ normal(0, 2); t0 ~ exponential(3); y ~ wiener(a, t0, 0.5, v);",
    ),
    "likelihood_as_a_density_of_the_parameter": stan(
        "real mu;",
        f"{MU} mu ~ fit(y);",
        functions="real fit_lpdf(real m, vector v) { return -0.5 * dot_self(v - m); }",
    ),
}

COUNTS = stan("real mu;", f"{MU} target += poisson_log_lpmf(k | mu);")


ONLY_LIKE_THEMSELVES = ("truncated", "censored", "measurement_error", "mediation", "ordinal")


def partner_of(name, program):
    """A plainer model of the same observations, if there is one."""
    if name.startswith(ONLY_LIKE_THEMSELVES):
        return program
    return COUNTS if " k;" in program else None
