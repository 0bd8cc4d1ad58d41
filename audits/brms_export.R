# Run in this folder. Writes each model's Stan program and data, as brms would use them.
library(brms)
design <- expand.grid(x = rep(c(-0.5, 0.5), 3), participant = factor(1:8))
design$y <- 0 # a placeholder: the audit simulates the response

export <- function(name, formula, priors) {
  writeLines(stancode(formula, design, prior = priors), sprintf("../stan/%s.stan", name))
  data <- unclass(standata(formula, design, prior = priors))
  jsonlite::write_json(data, sprintf("data/%s.json", name), auto_unbox = TRUE, digits = NA)
}

# Set every prior: brms's defaults are flat, or depend on the response.
shared <- c(
  prior(normal(0, 1), class = Intercept),
  prior(normal(0, 0.5), class = sd),
  prior(lognormal(0, 0.3), class = sigma)
)
export("brms_h0", y ~ 1 + (1 | participant), shared)
export("brms_h1", y ~ x + (1 | participant), c(shared, prior(normal(0, 0.5), class = b)))
