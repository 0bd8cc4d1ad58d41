# Prints the log evidence, its error and the largest R-hat for each seed, at the defaults of rstan
# and bridgesampling, given a Stan program, its data and the number of seeds.
suppressMessages({
  library(rstan)
  library(bridgesampling)
})
arguments <- commandArgs(trailingOnly = TRUE)
model <- stan_model(arguments[1], auto_write = TRUE)
for (seed in seq_len(as.integer(arguments[3]))) {
  set.seed(seed)
  fit <- suppressWarnings(sampling(model, jsonlite::fromJSON(arguments[2]), refresh = 0, seed = seed))
  found <- suppressWarnings(bridge_sampler(fit, silent = TRUE))
  rhat <- max(apply(as.array(fit), 3, Rhat))
  cat("result", format(c(found$logml, error_measures(found)$cv, rhat), digits = 12), "\n")
}
