# Whether readings of a fit provably give one Bayes factor. They do if their predictors differ only
# in order and sign, and the priors mind neither.

NUMBER <- "[-+0-9.eE]+"
ZERO <- "0\\.?0*"
SYMMETRIC <- paste0(
  "^(|std_normal\\(\\)|constant\\(", ZERO, "\\)|uniform\\(-(", NUMBER, "),\\2\\)|",
  "(normal|cauchy|logistic|double_exponential)\\(", ZERO, ",.*|student_t\\([^,]+,", ZERO, ",.*|",
  "(horseshoe|R2D2|lasso)\\(.*)$"
)

are_equivalent <- function(readings) {
  all(vapply(readings[-1], is_equivalent, TRUE, readings[[1]]))
}

is_equivalent <- function(one, other) {
  if (!identical(names(one$data), names(other$data)) || has_own_code(one$fit)) return(FALSE)
  differs <- !mapply(identical, values_of(one$data), values_of(other$data))
  all(vapply(names(one$data)[differs], function(name) {
    is_same_predictor(name, one$data[[name]], other$data[[name]], one)
  }, TRUE))
}

is_same_predictor <- function(name, values, others, reading) {
  fit <- reading$fit
  is_opposite <- identical(as.numeric(values), -as.numeric(others))
  # Group-level effects are symmetric about 0, and so is the LKJ prior of their correlations.
  if (grepl("^Z_[0-9]", name)) {
    return(is_opposite && all(grepl("^(lkj|$)", fit$prior$prior[fit$prior$class == "L"])))
  }
  if (grepl("^Csp_", name)) {
    special <- reading$terms$coef[grepl("^bsp", reading$terms$stan)]
    return(is_opposite && length(special) && are_symmetric(fit$prior, special))
  }
  columns <- colnames(values)
  if (!grepl("^X(cs)?(_|$)", name) || !setequal(columns, colnames(others))) return(FALSE)
  if (!identical(columns, colnames(others)) && !are_exchangeable(fit)) return(FALSE)
  others <- others[, columns, drop = FALSE]
  is_flipped <- colSums(values != others) > 0
  all(values[, is_flipped] == -others[, is_flipped]) &&
    are_symmetric(fit$prior, columns[is_flipped])
}

# Stan code of the user's own may tell the coefficients apart.
has_own_code <- function(fit) {
  code <- c(unlist(lapply(fit$stanvars, `[[`, "scode")), fit$prior$prior)
  any(grepl("\\b(b(sp|cs|Q)?|X(c|cs)?|Csp|[rzLZ]_[0-9]+|Cor)(_\\w+)?\\b", code, perl = TRUE))
}

are_symmetric <- function(table, coefficients) {
  table <- as.data.frame(table)[table$class == "b", ]
  predictor <- paste(table$resp, table$dpar, table$nlpar)
  priors <- gsub("\\s", "", table$prior)
  is_own <- table$coef %in% coefficients
  is_general <- !nzchar(table$coef)
  # Older brms lets a prior without `resp` or `dpar` hold for all of them.
  is_for_all <- !nzchar(trimws(predictor))
  is_above <- function(rows) is_general & any(rows) & (is_for_all | predictor %in% predictor[rows])
  is_used <- is_own | is_above(is_own & !nzchar(priors))
  bounds <- table[is_above(is_own), c("lb", "ub")]
  is_balanced <- paste0(bounds$lb, bounds$ub) == "" | bounds$lb == paste0("-", bounds$ub)
  all(grepl(SYMMETRIC, priors[is_used], perl = TRUE)) && all(is_balanced)
}

# A prior with a vector for an argument, and the QR decomposition, depend on the columns' order.
are_exchangeable <- function(fit) {
  general <- gsub("\\s", "", fit$prior$prior[fit$prior$class == "b" & !nzchar(fit$prior$coef)])
  has_plain_numbers <- sprintf("^(\\w+\\(((\\w+=)?(%s|TRUE|FALSE),?)*\\))?$", NUMBER)
  all(grepl(has_plain_numbers, general, perl = TRUE)) && !grepl("\\bbQ", fit$model)
}
