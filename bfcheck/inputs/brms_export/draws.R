# Tests a reading against the draws of a fit that was sampled.

MOST_DRAWS <- 300
SPARE_DRAWS <- 20

draw_numbers <- function(fit) {
  has_draws <- isS4(fit$fit) && length(fit$fit@sim$samples)
  count <- if (has_draws) brms::ndraws(fit) else 0
  unique(round(seq(1, count, length.out = min(count, MOST_DRAWS))))
}

draws_of <- function(fit, ...) as.matrix(fit, draw = draw_numbers(fit), ...)

# CmdStan writes as few as six digits.
precision_of <- function(values) if (all(signif(values, 10) == values)) 1e-5 else 1e-9

# brms samples the intercept at the predictors' means, and saves it at 0 too.
gives_sampled_means <- function(reading) {
  if (!length(draw_numbers(reading$fit))) return(TRUE)
  all(vapply(grep("^X(_|$)", names(reading$data), value = TRUE), function(name) {
    design <- reading$data[[name]]
    centred <- sub("^X", "Intercept", name)
    coefficients <- paste(sub("^X", "b", name), colnames(design), sep = "_")
    is_saved <- all(c(centred, coefficients) %in% brms::variables(reading$fit))
    if (!is_saved || !identical(colnames(design)[1], "Intercept")) return(TRUE)
    draws <- draws_of(reading$fit, variable = c(centred, coefficients))
    sampled <- draws[, coefficients, drop = FALSE]
    gap <- abs(sampled %*% colMeans(design) - draws[, centred])
    all(gap <= 10 * precision_of(sampled) * abs(sampled) %*% colMeans(abs(design)))
  }, TRUE))
}

# `lp__` is the log likelihood, plus `lprior`, plus terms that do not involve the data. So with the
# right data, those terms explain the remainder exactly. Returns NA if the draws cannot tell.
gives_sampled_density <- function(reading) {
  fit <- reading$fit
  numbers <- draw_numbers(fit)
  is_posterior <- identical(fit$algorithm, "sampling") && !reading$data$prior_only
  if (!length(numbers) || !is_posterior) return(NA)
  draws <- draws_of(fit)
  pointwise <- or_null(with_options(reading$options, brms::log_lik(fit, draw_ids = numbers)))
  if (is.null(pointwise) || !"lprior" %in% colnames(draws)) return(NA)
  remainder <- draws[, "lp__"] - draws[, "lprior"] - rowSums(pointwise)
  terms <- cbind(
    1, bound_terms(draws, reading), threshold_terms(draws), standardised_terms(draws),
    group_terms(draws, fit$ranef)
  )
  terms <- terms[, colSums(!is.finite(terms)) == 0, drop = FALSE]
  has_enough <- length(unique(remainder)) >= ncol(terms) + SPARE_DRAWS
  if (!has_enough || !all(is.finite(remainder))) return(NA)
  gap <- median(abs(lm.fit(terms, remainder)$residuals))
  gap < precision_of(draws[, "lp__"]) * (100 + max(abs(draws[, "lp__"])))
}

columns_like <- function(draws, start) draws[, startsWith(colnames(draws), start), drop = FALSE]
side_by_side <- function(items, f) do.call(cbind, lapply(items, f))

# The log Jacobians of bounded parameters and simplexes.
bound_terms <- function(draws, reading) {
  table <- reading$fit$prior
  classes <- sub("[_[].*", "", colnames(draws))
  side_by_side(unique(classes), function(class) {
    written <- unique(c(table$lb[table$class == class], table$ub[table$class == class]))
    bounds <- as.numeric(written)
    for (name in grep("^min_Y", written, value = TRUE)) {
      bounds <- c(bounds, min(reading$data[[sub("^min_", "", name)]]))
    }
    if (class == "simo") bounds <- 0
    values <- draws[, classes == class, drop = FALSE]
    side_by_side(bounds[!is.na(bounds)], function(bound) log(abs(values - bound)))
  })
}

# The log Jacobian of ordered thresholds.
threshold_terms <- function(draws) {
  thresholds <- draws[, grepl("^b_.*Intercept\\[", colnames(draws)), drop = FALSE]
  if (ncol(thresholds) > 1) log(abs(t(diff(t(thresholds)))))
}

# The standard normal priors behind splines, and behind whatever `save_pars(all = TRUE)` kept.
standardised_terms <- function(draws) {
  stems <- unique(sub("\\[.*", "", grep("^(z\\w*|s_.*)\\[", colnames(draws), value = TRUE)))
  side_by_side(stems, function(stem) {
    scale <- sub("^s_", "sds_", stem)
    squares <- rowSums(columns_like(draws, paste0(stem, "["))^2)
    if (scale %in% colnames(draws)) squares / draws[, scale]^2 else squares
  })
}

# The standard normal priors behind group-level effects, and the log Jacobian of their correlations.
group_terms <- function(draws, effects) {
  side_by_side(unique(effects$id), function(id) or_null({
    own <- effects[effects$id == id, ]
    group <- own$group[1]
    prefixes <- gsub("^_+|_+$|_(?=_)", "", perl = TRUE, paste(
      sub("^mu$", "", own$dpar), own$resp, own$nlpar, sep = "_"
    ))
    labels <- ifelse(nzchar(prefixes), paste(prefixes, own$coef, sep = "_"), own$coef)
    scaled <- lapply(seq_along(labels), function(at) {
      values <- columns_like(draws, paste0("r_", group, sub("^(.)", "__\\1", prefixes[at]), "["))
      values <- values[, endsWith(colnames(values), paste0(",", own$coef[at], "]")), drop = FALSE]
      values / draws[, paste0("sd_", group, "__", labels[at])]
    })
    pairs <- paste0("cor_", group, "__", outer(labels, labels, paste, sep = "__"))
    is_saved <- pairs %in% colnames(draws)
    t(vapply(seq_len(nrow(draws)), FUN.VALUE = numeric(length(labels) + 1), function(draw) {
      correlations <- diag(length(labels))
      correlations[is_saved] <- draws[draw, pairs[is_saved]]
      lower <- t(chol(correlations))
      standardised <- forwardsolve(lower, do.call(rbind, lapply(scaled, function(x) x[draw, ])))
      c(sum(standardised^2), vapply(seq_along(labels), function(row) row_jacobian(lower, row), 0))
    }))
  }))
}

row_jacobian <- function(lower, row) {
  unused <- 1 - cumsum(lower[row, seq_len(row - 1)]^2)
  sum(log(utils::tail(unused, 1))) + sum(log(utils::head(unused, -1))) / 2
}
