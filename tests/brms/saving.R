# Saves a fit as NAME.rds, and as NAME.json what brms gives for it in the R that made it.
suppressMessages(library(brms))

save_with_data <- function(fit, folder, name) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  data <- lapply(standata(fit), function(x) {
    if (is.data.frame(x)) data.matrix(x) else structure(as.numeric(x), dim = dim(x))
  })
  made <- list(program = as.character(stancode(fit)), data = data)
  jsonlite::write_json(made, file.path(folder, paste0(name, ".json")), digits = NA, na = "string")
  saveRDS(fit, file.path(folder, paste0(name, ".rds")), compress = "xz")
}

# "C" sorts capitals first. Any other name is a language.
use_collation <- function(name) {
  Sys.setlocale("LC_COLLATE", "C")
  if (name != "C") icuSetCollate(locale = name)
  stopifnot(identical(sort(c("a", "B"))[1], if (name == "C") "B" else "a"))
}
use_contrasts <- function(name, ordered = "poly") {
  options(contrasts = paste0("contr.", c(name, ordered)))
}

# Contrasts of a user's own, with the names that sum and treatment contrasts give.
contr.halves <- function(n, ...) contr.sum(n, ...) / 2
contr.centred <- function(n, ...) scale(contr.treatment(n, ...), scale = FALSE)

set.seed(1)
d <- expand.grid(
  two = c("drug", "Placebo"), three = c("high", "Low", "mid"), g = c("ann", "Bob", "cy", "Di"),
  stringsAsFactors = FALSE
)
d <- within(d, {
  x <- round(rnorm(24), 2)
  y <- round(rnorm(24) + (two == "drug") + (three == "mid"), 2)
  flag <- sample(rep(c(TRUE, FALSE), 12))
  kept <- factor(three, c("mid", "high", "Low"))
  rating <- sample(rep(1:4, 6))
  answer <- sample(rep(c("no", "Yes"), 12))
  time <- rep(c(3, 1, 2, 6, 4, 5), 4)
})
slope <- prior(normal(0, 0.5), class = b)
