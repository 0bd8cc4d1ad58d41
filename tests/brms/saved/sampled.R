# Samples models under several contrasts: `Rscript sampled.R FOLDER`. It compiles each program.
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "..", "saving.R"))

compiled <- list()
sample_and_save <- function(name, contrasts, collation, formula, ...) {
  use_contrasts(contrasts)
  use_collation(collation)
  fit <- brm(formula, d, prior = slope, ..., empty = TRUE)
  if (is.null(compiled[[fit$model]])) {
    compiled[[fit$model]] <<- brm(formula, d, prior = slope, ..., chains = 0)$fit
  }
  fit$fit <- compiled[[fit$model]]
  fit <- brm(fit = fit, chains = 1, warmup = 200, iter = 260, save_warmup = FALSE, seed = 1)
  # The compiled program is large, and holds the paths of the machine that made it.
  attr(fit$fit, "stanmodel") <- NULL
  fit$fit@.MISC <- new.env(parent = emptyenv())
  save_with_data(fit, commandArgs(TRUE)[1], name)
}

slopes <- y ~ three + flag + (1 + three | g)
sample_and_save("sampled_sum", "sum", "en", slopes)
sample_and_save("sampled_helmert", "helmert", "C", slopes)
sample_and_save("sampled_halves", "halves", "en", y ~ two + flag + (1 + three | g))
sample_and_save("sampled_centred", "centred", "en", slopes)
sample_and_save("sampled_treatment", "treatment", "en", slopes)
sample_and_save("sampled_ordinal", "helmert", "en", rating ~ three + s(x, k = 4), cumulative())
d$rt <- exp(d$y / 4)
times <- bf(rt ~ three + mo(rating) + (1 | id | g) + (1 + x || time), sigma ~ two + (1 | id | g))
sample_and_save("sampled_times", "sum", "en", times, shifted_lognormal())
