# Fits pairs of pairs.R with brms, saves the fits, and prints the log evidences that brms's own
# bridge_sampler gives: `Rscript bridge.R FOLDER DRAWS NAME...`. It compiles each model.
given <- commandArgs(TRUE)
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "pairs.R"))

for (name in given[-(1:2)]) {
  save_pair(
    name, given[1],
    iter = 1000 + as.integer(given[2]), warmup = 1000, seed = 1, refresh = 0, silent = 2,
    save_pars = save_pars(all = TRUE), control = list(adapt_delta = 0.95),
    each = function(model, fit) {
      found <- replicate(5, bridge_sampler(fit, silent = TRUE), simplify = FALSE)
      error <- sqrt(bridgesampling::error_measures(found[[1]])$re2)
      cat(name, model, mean(sapply(found, `[[`, "logml")), error, "\n")
    }
  )
}
