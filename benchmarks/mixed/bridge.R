# Fits each saved brms model with brms and bridgesampling at their defaults, compiling included,
# and prints the log evidences on the last line.
suppressMessages(library(brms))
log_evidence <- function(file) {
  saved <- readRDS(file)
  fit <- brm(saved$formula, saved$data,
    prior = saved$prior, save_pars = save_pars(all = TRUE), seed = 1, refresh = 0
  )
  bridge_sampler(fit, silent = TRUE)$logml
}
set.seed(1)
found <- sapply(commandArgs(trailingOnly = TRUE), log_evidence)
cat("\n", sprintf("%.3f", found), "\n")
