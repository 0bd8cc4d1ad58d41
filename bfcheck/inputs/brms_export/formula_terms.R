# The population-level terms of a fit with their coefficients, and how its factors were coded.

INTERCEPT <- c("Intercept", "intercept")

# One for each linear predictor, with the design matrix that R makes of its population-level part.
predictors_of <- function(fit) {
  whole <- brms::brmsterms(fit$formula)
  responses <- if (is.null(whole$terms)) list(whole) else whole$terms
  all <- unlist(lapply(responses, function(each) c(each$dpars, each$nlpars)), FALSE)
  lapply(Filter(function(each) inherits(each$fe, "formula"), unname(all)), function(each) {
    terms <- terms(each$fe)
    # With `0 + Intercept`, brms codes factors as it would beside an intercept.
    if (any(attr(terms, "term.labels") %in% INTERCEPT)) attr(terms, "intercept") <- 1
    columns <- fit$data
    if (is.null(columns$Intercept)) columns$Intercept <- 1
    named <- function(x) if (is.null(x) || identical(x, "mu")) "" else x
    list(
      terms = terms, design = model.matrix(terms, columns), dpar = named(each$dpar),
      nlpar = named(each$nlpar), resp = if (length(responses) > 1) each$resp else ""
    )
  })
}

formula_terms_of <- function(predictor) {
  names <- attr(predictor$terms, "term.labels")
  coefs <- brms:::rename(colnames(predictor$design))
  uses <- attr(predictor$terms, "factors")
  vapply(which(!names %in% INTERCEPT), function(at) {
    object_of(list(
      name = quoted(names[at]),
      variables = array_of(quoted(rownames(uses)[uses[, at] > 0])),
      coefs = array_of(quoted(coefs[attr(predictor$design, "assign") == at])),
      nesting = array_of(quoted(rownames(uses)[uses[, at] > 1])),
      dpar = quoted(predictor$dpar), nlpar = quoted(predictor$nlpar), resp = quoted(predictor$resp)
    ))
  }, "")
}

coding_of <- function(name, data) {
  column <- data[[name]]
  contrasts <- as.matrix(contrasts(if (is.character(column)) factor(column) else column))
  rows <- apply(contrasts, 1, function(row) array_of(sprintf("%.17g", row)))
  object_of(list(
    name = quoted(name), levels = array_of(quoted(levels(as.factor(column)))),
    contrasts = array_of(rows)
  ))
}

# Without them, `--terms` is refused.
terms_and_codings <- function(reading) {
  with_options(reading$options, or_null({
    predictors <- predictors_of(reading$fit)
    factors <- unique(unlist(lapply(predictors, function(x) names(attr(x$design, "contrasts")))))
    list(
      formula_terms = array_of(unlist(lapply(predictors, formula_terms_of))),
      codings = array_of(vapply(as.character(factors), coding_of, "", reading$fit$data))
    )
  }))
}
