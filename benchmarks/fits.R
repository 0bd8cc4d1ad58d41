# Fits a Stan program to each data file several times, with rstan and bridgesampling at their
# defaults. Arguments: the program, the number of seeds, and the data files. It writes fits.csv,
# with each fit's data set, CPU-seconds, log evidence and reported error. Compiling is not timed.
suppressMessages({
  library(rstan)
  library(bridgesampling)
})
arguments <- commandArgs(trailingOnly = TRUE)
files <- arguments[-(1:2)]
model <- stan_model(arguments[1], isystem = dirname(arguments[1]))

estimate <- function(data_set, seed) {
  data <- jsonlite::fromJSON(files[data_set])
  set.seed(seed)
  time <- system.time(suppressWarnings({
    fit <- sampling(model, data, refresh = 0, cores = 1, seed = seed)
    bridged <- bridge_sampler(fit, silent = TRUE)
  }))
  error <- error_measures(bridged)$cv
  c(data_set = data_set, cpu = sum(time[1:2]), log_evidence = bridged$logml, mcse = error)
}
runs <- expand.grid(data_set = seq_along(files), seed = seq_len(as.integer(arguments[2])))
rows <- parallel::mcmapply(estimate, runs$data_set, runs$seed, mc.cores = 2)
write.csv(t(rows), "fits.csv", row.names = FALSE)
