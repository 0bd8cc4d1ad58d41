# Models whose data depend on the R that makes them: `Rscript codings.R FOLDER`. It compiles nothing.
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "saving.R"))
folder <- commandArgs(TRUE)[1]

# The name of a file is that of its model, its contrasts and its collation.
save_under <- function(contrasts, collation, ...) {
  use_contrasts(contrasts)
  use_collation(collation)
  calls <- eval(substitute(alist(...)))
  for (name in names(calls)) {
    call <- calls[[name]]
    call$empty <- TRUE
    save_with_data(eval(call, globalenv()), folder, paste(name, contrasts, collation, sep = "_"))
  }
}

for (contrasts in c("treatment", "SAS", "poly", "sum", "helmert")) for (collation in c("C", "en")) {
  save_under(
    contrasts, collation,
    two = brm(y ~ two * flag, d, prior = slope),
    three = brm(y ~ three, d, prior = slope),
    factors = brm(y ~ kept + factor(two), d, prior = slope)
  )
}

d <- within(d, {
  swedish <- c("\u00e4ra", "zon", "bo")[as.integer(kept)]
  czech <- c("chata", "dum", "hrad")[as.integer(kept)]
  dose <- c("5", "10", "20")[as.integer(kept)]
  site <- ifelse(g %in% c("ann", "Di"), "north", "South")
  unused <- factor(three, c("a", "high", "Low", "mid"))
  gap <- factor(rating + (rating > 2), 1:5)
  id <- 1e5 * as.integer(factor(g))
})
kinship <- diag(4) + outer(1:4, 1:4) / 20
dimnames(kinship) <- list(unique(d$g), unique(d$g))
cubed <- function(x) x^3
table <- d[1:3, c("x", "y")]

save_under(
  "treatment", "en",
  slopes = brm(bf(y ~ (three | g), sigma ~ two), d),
  special = brm(rating ~ mo(as.numeric(dose)) * two + cs(three), d, acat()),
  responses = brm(bf(answer ~ x, family = bernoulli()) + bf(three ~ x, family = categorical()), d),
  ordered = brm(ordered(three) ~ x, d, cumulative()),
  codes = brm(as.integer(gap) ~ x, d, cumulative()),
  groups = brm(y ~ (1 | gr(g, by = site, cov = kinship)), d, data2 = list(kinship = kinship)),
  process = brm(y ~ gp(x, by = two, k = 4), d),
  functions = brm(cubed(y) ~ cubed(x) + poly(time, 2), d),
  unused = brm(y ~ unused + x, d, drop_unused_levels = FALSE),
  frame = brm(y ~ 1, d, stanvars = stanvar(table, scode = "matrix[3, 2] table;")),
  covariate = brm(bf(y ~ a * two, a ~ 1, nl = TRUE), d, prior = prior(normal(0, 1), nlpar = a))
)
# What `read_sav` gives.
d$person <- haven::labelled(as.numeric(factor(d$g)), c(pilot = 1))
save_under("treatment", "en", labelled = brm(y ~ x + (1 | person), d))
save_under("treatment", "sv", swedish = brm(y ~ swedish, d))
save_under("treatment", "cs", czech = brm(y ~ czech, d))
save_under(
  "helmert", "en",
  bounded = brm(y ~ two, d, prior = prior(normal(0, 1), lb = 0)),
  shifted = brm(y ~ flag, d, prior = prior(normal(1, 1), coef = flag1))
)
save_under("halves", "en", mixed = brm(y ~ kept + two, d), factors = brm(y ~ kept, d))
options(scipen = 999)
save_under("treatment", "en", digits = brm(y ~ I(x / 1e5) + (1 | id), d))

# A factorial design whose predictors are text, as `read.csv` gives them.
use_contrasts("sum")
set.seed(1)
d <- expand.grid(a = c("lo", "hi"), b = c("old", "new"), rep = 1:20, stringsAsFactors = FALSE)
d$y <- round(rnorm(80) + 0.6 * ifelse((d$a == "lo") == (d$b == "old"), 1, -1), 2)
p <- c(prior(normal(0, 1), class = Intercept), prior(exponential(1), class = sigma), slope)
save_under(
  "sum", "en",
  additive = brm(y ~ a + b, d, prior = p), crossed = brm(y ~ a * b, d, prior = p)
)
d$a <- ifelse(d$a == "lo", "drug", "Placebo")
d$y <- d$y + 0.8 * (d$a == "Placebo")
for (collation in c("C", "en")) save_under(
  "treatment", collation,
  null = brm(y ~ 1, d, prior = p[1:2, ]),
  directed = brm(y ~ a, d, prior = c(p[1:2, ], prior(normal(0.5, 0.2))))
)
