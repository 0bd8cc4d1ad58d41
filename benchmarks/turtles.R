# Prints the CPU and wall seconds of compiling both turtles models, given the folder of programs;
# or of fitting and bridge-sampling them, given chains, warm-up, draws and data files.
suppressMessages({
  library(rstan)
  library(bridgesampling)
})
arguments <- commandArgs(trailingOnly = TRUE)

if (length(arguments) == 1) {
  programs <- file.path(arguments, c("turtles_h0.stan", "turtles_h1.stan"))
  time <- system.time(models <- lapply(programs, stan_model))
  saveRDS(models, "models.rds")
} else {
  models <- readRDS("models.rds")
  settings <- as.integer(arguments[1:3])
  estimate <- function(file, draws) {
    for (model in models) {
      fit <- suppressWarnings(sampling(
        model, jsonlite::fromJSON(file),
        chains = settings[1], warmup = settings[2], iter = settings[2] + draws,
        refresh = 0, cores = 1, seed = 1
      ))
      suppressWarnings(bridge_sampler(fit, silent = TRUE))
    }
  }
  estimate(arguments[4], 200) # loads the compiled code, untimed
  time <- system.time(for (file in arguments[-(1:3)]) estimate(file, settings[3]))
}
cat(sum(time[-3], na.rm = TRUE), time[[3]], "\n")
