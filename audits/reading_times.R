# Reading times of 20 subjects in 8 trials, half of them in each condition. It saves two brms
# models in the current folder, for `bfcheck run null.rds effect.rds`. Nothing is compiled or
# fitted: fitted models would do as well, but bfcheck makes its own fits.
library(brms)

# Made-up data, in milliseconds. The second condition is read about 6% more slowly.
set.seed(1)
reading <- expand.grid(cond = rep(c(-0.5, 0.5), 4), subj = factor(1:20))
speed <- rnorm(20, 6, 0.25)
slowing <- rnorm(20, 0.06, 0.05)
reading$rt <- with(reading, round(rlnorm(160, speed[subj] + slowing[subj] * cond, 0.3)))

# On the log scale. brms's defaults are flat, or are set from the reading times.
shared <- c(
  prior(normal(6, 0.6), class = Intercept),
  prior(normal(0, 0.2), class = sd),
  prior(lognormal(-1, 0.3), class = sigma),
  prior(lkj(2), class = cor)
)
null <- brm(rt ~ 1 + (1 + cond | subj), reading, lognormal(), shared, empty = TRUE)
effect <- brm(
  rt ~ cond + (1 + cond | subj), reading, lognormal(),
  c(shared, prior(normal(0, 0.1), class = b)), empty = TRUE
)
saveRDS(null, "null.rds")
saveRDS(effect, "effect.rds")
