# Saves the fits whose programs, data and names are in this folder. `bfcheck init` writes those.
library(brms)
saved <- function(name, formula, data, priors) {
  saveRDS(brm(formula, data, prior = priors, empty = TRUE), paste0(name, ".rds"))
}

data(puzzles, package = "BayesFactor")
contrasts(puzzles$shape) <- contrasts(puzzles$color) <- contr.sum(2) / 2
puzzles[c("s", "sc")] <- model.matrix(~ shape * color, puzzles)[, c(2, 4)]
priors <- prior(normal(45, 10), class = Intercept) + prior(normal(0, 1), class = b) +
  prior(normal(0, 3), class = sigma) + prior(normal(0, 3), class = sd)
saved("puzzles", RT ~ shape * color + (1 | ID), puzzles, priors)
saved("minus", RT ~ shape * color - color + (1 | ID), puzzles, priors)
saved("columns", RT ~ s + sc + (1 | ID), puzzles, priors)

teeth <- transform(ToothGrowth, dose = factor(dose))
priors <- prior(normal(20, 10), class = Intercept) + prior(normal(0, 5), class = b) +
  prior(normal(0, 8), class = sigma)
saved("teeth", len ~ supp * dose, teeth, priors)
saved("additive", len ~ supp + dose, teeth, priors)
