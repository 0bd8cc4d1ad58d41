# Pairs of brms models, with and without the effect of x, for each family and kind of term.
# `Rscript pairs.R FOLDER [NAME...]` saves NAME/null.rds and NAME/effect.rds, compiling nothing.
suppressMessages(library(brms))

set.seed(1)
trials <- expand.grid(x = c(-0.5, 0.5), item = factor(1:4), subj = factor(1:6))
trials <- within(trials, {
  eta <- 0.3 * x + rnorm(6, 0, 0.3)[subj]
  z <- round(runif(48, -1, 1), 2)
  dose <- ordered(sample(rep(1:4, 12)))
  error <- round(runif(48, 0.5, 1), 2)
  size <- sample(5:12, 48, TRUE)
  y <- rnorm(48, eta)
  positive <- abs(y)
  rt <- 0.25 + rlnorm(48, eta - 1, 0.4)
  yes <- rbinom(48, 1, plogis(eta))
  hits <- rbinom(48, size, plogis(eta))
  count <- rpois(48, exp(1 + eta))
  often_zero <- count * rbinom(48, 1, 0.7)
  amount <- rt * rbinom(48, 1, 0.7)
  share <- rbeta(48, 10 * plogis(eta), 10 * plogis(-eta))
  rating <- cut(eta + rlogis(48), c(-Inf, -1, 0, 1, Inf), labels = FALSE)
  choice <- factor(sample(c("a", "b", "c"), 48, TRUE))
})

slope <- prior(normal(0, 0.5), class = b)
centre <- prior(normal(0, 1), class = Intercept)
spread <- prior(lognormal(0, 0.3), class = sigma)
groups <- prior(normal(0, 0.5), class = sd)
times <- c(prior(normal(-1, 0.3), class = Intercept), prior(lognormal(-1, 0.3), class = sigma))
counts <- prior(normal(1, 0.5), class = Intercept)
shape <- prior(gamma(5, 1), class = shape)

pair <- function(null, family, shared, effect = update(null, . ~ . + x), own = slope) {
  list(
    null = list(formula = null, family = family, prior = shared),
    effect = list(formula = effect, family = family, prior = c(shared, own))
  )
}

pairs <- list(
  gaussian = pair(y ~ 1, gaussian(), c(centre, spread)),
  student = pair(y ~ 1, student(), c(centre, spread)),
  lognormal = pair(rt ~ 1, lognormal(), times),
  shifted_lognormal = pair(
    rt ~ 1, shifted_lognormal(), c(times, prior(uniform(0, 0.25), class = ndt, ub = 0.25))
  ),
  exgaussian = pair(
    rt ~ 1, exgaussian(), c(centre, spread, prior(lognormal(-1, 0.3), class = beta))
  ),
  bernoulli = pair(yes ~ 1, bernoulli(), centre),
  binomial = pair(hits | trials(size) ~ 1, binomial(), centre),
  poisson = pair(count ~ 1, poisson(), counts),
  negbinomial = pair(count ~ 1, negbinomial(), c(counts, shape)),
  zero_inflated_poisson = pair(often_zero ~ 1, zero_inflated_poisson(), counts),
  zero_inflated_negbinomial = pair(often_zero ~ 1, zero_inflated_negbinomial(), c(counts, shape)),
  hurdle_poisson = pair(often_zero ~ 1, hurdle_poisson(), counts),
  hurdle_lognormal = pair(amount ~ 1, hurdle_lognormal(), times),
  beta = pair(share ~ 1, Beta(), c(centre, prior(gamma(10, 1), class = phi))),
  cumulative = pair(rating ~ 1, cumulative(), prior(normal(0, 1.5), class = Intercept)),
  categorical = pair(
    choice ~ 1, categorical(),
    set_prior("normal(0, 1)", class = "Intercept", dpar = c("mub", "muc")),
    own = set_prior("normal(0, 0.5)", class = "b", dpar = c("mub", "muc"))
  ),
  wiener = pair(rt | dec(yes) ~ 1, wiener(), c(
    centre, prior(lognormal(0.3, 0.2), class = bs), prior(beta(10, 10), class = bias),
    prior(uniform(0, 0.25), class = ndt, ub = 0.25)
  )),
  correlated = pair(y ~ 1 + (1 + x | subj), gaussian(), c(centre, spread, groups)),
  crossed = pair(y ~ 1 + (1 | subj) + (1 | item), gaussian(), c(centre, spread, groups)),
  se = pair(y | se(error) ~ 1 + (1 | subj), gaussian(), c(centre, groups)),
  trunc = pair(positive | trunc(lb = 0) ~ 1, gaussian(), c(centre, spread)),
  mo = pair(y ~ 1, gaussian(), c(centre, spread), y ~ mo(dose)),
  spline = pair(
    y ~ 1, gaussian(), c(centre, spread), y ~ s(z, k = 5),
    c(slope, prior(normal(0, 1), class = sds))
  ),
  distributional = pair(
    bf(y ~ 1, sigma ~ 1), gaussian(),
    c(centre, prior(normal(0, 0.3), class = Intercept, dpar = sigma)),
    bf(y ~ 1, sigma ~ x), prior(normal(0, 0.5), class = b, dpar = sigma)
  ),
  sratio = pair(rating ~ 1, sratio(), centre),

  # With the priors that brms chooses.
  default_beta = pair(share ~ 1, Beta(), centre),
  default_shift = pair(rt ~ 1, shifted_lognormal(), times),
  default_wiener = pair(rt | dec(yes) ~ 1, wiener(), centre),

  # With censored values, and with what cannot be simulated.
  cens = pair(rt | cens(yes) ~ 1, lognormal(), times),
  weights = pair(y | weights(error) ~ 1, gaussian(), c(centre, spread))
)

save_pair <- function(name, folder, ..., each = function(model, fit) NULL) {
  dir.create(file.path(folder, name), recursive = TRUE, showWarnings = FALSE)
  for (model in names(pairs[[name]])) {
    fit <- do.call(brm, c(pairs[[name]][[model]], list(data = trials, ...)))
    saveRDS(fit, file.path(folder, name, paste0(model, ".rds")))
    each(model, fit)
  }
}

if (sys.nframe() == 0) {
  given <- commandArgs(TRUE)
  for (name in if (length(given) > 1) given[-1] else names(pairs)) {
    save_pair(name, given[1], empty = TRUE)
  }
}
