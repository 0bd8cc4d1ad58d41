# Saves pairs of mixed models, not fitted, as NAME/h0.rds and NAME/h1.rds. Arguments: the folder,
# and optionally the number of subjects of `rt` and `acc`, whose references hold for 48.
# `sleepstudy` and `verbagg` read their data from lme4, and are left out if R cannot find it.
suppressMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
if (!length(arguments) %in% 1:2) stop("Usage: Rscript fits.R FOLDER [SUBJECTS]")
subjects <- if (length(arguments) == 2) as.integer(arguments[2]) else 48

# `tested` is the prior of a coefficient that only the second model has.
save_pair <- function(name, null, effect, data, family, shared = empty_prior(), tested = NULL) {
  folder <- file.path(arguments[1], name)
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  saveRDS(brm(null, data, family, shared, empty = TRUE), file.path(folder, "h0.rds"))
  saveRDS(brm(effect, data, family, shared + tested, empty = TRUE), file.path(folder, "h1.rds"))
}

# Sets the seed, and lays out trials with a condition of -0.5 or 0.5 within subjects and items.
trials <- function(seed, subjects, items) {
  set.seed(seed)
  rows <- expand.grid(subj = seq_len(subjects), item = seq_len(items))
  rows$cond <- (rows$subj + rows$item) %% 2 - 0.5
  rows
}

varying <- function(group, sd) rnorm(max(group), 0, sd)[group]

if (nzchar(system.file(package = "lme4"))) {
  # Belenky et al. (2003): reaction times over days of restricted sleep.
  data("sleepstudy", package = "lme4")
  save_pair(
    "sleepstudy", Reaction ~ 1 + (Days | Subject), Reaction ~ Days + (Days | Subject),
    sleepstudy, gaussian(),
    tested = prior(normal(0, 10), class = b)
  )
  # De Boeck and Wilson (2004): 316 people's answers to 24 items on verbal aggression.
  data("VerbAgg", package = "lme4")
  VerbAgg$r2 <- as.integer(VerbAgg$r2 == "Y")
  save_pair(
    "verbagg", r2 ~ Anger + btype + situ + (1 | id) + (1 | item),
    r2 ~ Anger + btype + situ + Gender + (1 | id) + (1 | item),
    VerbAgg, bernoulli(), prior(normal(0, 1), class = b)
  )
} else {
  message("lme4 is not installed, so sleepstudy and verbagg are left out.")
}

d <- trials(1, 16, 8)
latent <- with(d, 0.7 * cond + varying(subj, 0.9) + varying(item, 0.5) + rlogis(nrow(d)))
d$y <- findInterval(latent, c(-1.3, 0, 1.3)) + 1
save_pair(
  "ordinal", y ~ 1 + (1 | subj) + (1 | item), y ~ cond + (1 | subj) + (1 | item),
  d, cumulative(), prior(normal(0, 1), class = sd), prior(normal(0, 1), class = b)
)

d <- trials(2, 20, 6)
d$hours <- sample(1:3, nrow(d), replace = TRUE)
d$y <- with(d, rnbinom(nrow(d), 3, mu = hours * exp(0.8 + 0.3 * cond + varying(subj, 0.5))))
save_pair(
  "negative_binomial", y ~ 1 + offset(log(hours)) + (1 | subj),
  y ~ cond + offset(log(hours)) + (1 | subj), d, negbinomial(),
  prior(normal(0, 1), class = sd) + prior(gamma(2, 0.5), class = shape),
  prior(normal(0, 0.5), class = b)
)

d <- trials(3, 12, 14)
location <- with(d, 5.6 + varying(subj, 0.25) + cond * (0.15 + varying(subj, 0.1)))
d$y <- round(200 + rlnorm(nrow(d), location, 0.45))
save_pair(
  "shifted_lognormal", y ~ 1 + (cond || subj), y ~ cond + (cond || subj), d, shifted_lognormal(),
  prior(normal(6, 1), class = Intercept) + prior(normal(0, 0.5), class = sd) +
    prior(normal(0, 1), class = sigma),
  prior(normal(0, 0.2), class = b)
)

d <- trials(4, 14, 10)
d$y <- with(d, rnorm(nrow(d), 0.4 * cond + varying(subj, 0.6), exp(varying(subj, 0.4))))
save_pair(
  "distributional", bf(y ~ 1 + (1 | subj), sigma ~ (1 | subj)),
  bf(y ~ cond + (1 | subj), sigma ~ (1 | subj)), d, gaussian(),
  prior(normal(0, 1), class = sd) + prior(normal(0, 0.5), class = sd, dpar = sigma),
  prior(normal(0, 0.5), class = b)
)

d <- trials(5, 20, 12)
logit <- with(d, 0.6 + varying(subj, 0.9) + cond * (0.7 + varying(subj, 0.5)))
d$y <- rbinom(nrow(d), 1, plogis(logit))
save_pair(
  "bernoulli_defaults", y ~ 1 + (cond | subj), y ~ cond + (cond | subj), d, bernoulli(),
  tested = prior(normal(0, 1), class = b)
)

d <- trials(6, 20, 8)
d$y <- with(d, rpois(nrow(d), exp(1 + 0.3 * cond + varying(subj, 0.4))) * rbinom(nrow(d), 1, 0.75))
save_pair(
  "zero_inflated", y ~ 1 + (1 | subj), y ~ cond + (1 | subj), d, zero_inflated_poisson(),
  prior(normal(0, 1), class = sd), prior(normal(0, 0.5), class = b)
)

# A 2 by 2 experiment with all slopes for subjects and items. The order of the draws fixes the data.
set.seed(7)
d <- expand.grid(subj = seq_len(subjects), item = 1:32)
cell <- (d$subj + d$item) %% 4
d$a <- cell %% 2 - 0.5
d$b <- cell %/% 2 - 0.5
predictor <- function(means, subject_sds, item_sds) {
  by_subject <- sapply(subject_sds, varying, group = d$subj)
  by_item <- sapply(item_sds, varying, group = d$item)
  design <- unname(model.matrix(~ a * b, d))
  drop(design %*% means) + rowSums(design * (by_subject + by_item))
}
location <- predictor(c(6, 0.04, 0.02, 0.05), c(0.25, 0.06, 0.03, 0.02), c(0.08, 0.03, 0.01, 0.04))
d$rt <- round(rlnorm(nrow(d), location, 0.33))
logit <- predictor(c(1.2, 0.4, 0.1, 0.4), c(0.8, 0.4, 0.2, 0.1), c(0.5, 0.2, 0.1, 0.3))
d$acc <- rbinom(nrow(d), 1, plogis(logit))
save_pair(
  "rt", rt ~ a + b + (a * b | subj) + (a * b | item), rt ~ a * b + (a * b | subj) + (a * b | item),
  d, lognormal(),
  prior(normal(6, 0.6), class = Intercept) + prior(normal(0, 0.1), class = b) +
    prior(normal(0, 0.3), class = sd) + prior(normal(0, 0.5), class = sigma) +
    prior(lkj(2), class = cor)
)
save_pair(
  "acc", acc ~ a + b + (a * b | subj) + (a * b | item),
  acc ~ a * b + (a * b | subj) + (a * b | item), d, bernoulli(),
  prior(normal(0, 1.5), class = Intercept) + prior(normal(0, 0.5), class = b) +
    prior(normal(0, 1), class = sd) + prior(lkj(2), class = cor)
)
