# Finds the data that were fitted. A fit holds a data frame, which brms turns into Stan's data by
# the contrasts and the collation of the R at hand. A reading is what one choice of those gives.
# The readings that agree with the fit's records are kept, and they must be equivalent.

CONTRASTS <- paste0("contr.", c("treatment", "SAS", "poly", "sum", "helmert"))
# These only number their columns, as most contrasts from outside R do.
NUMBERED <- c("contr.sum", "contr.helmert")

with_options <- function(settings, steps) {
  before <- options(settings)
  on.exit(options(before))
  steps
}
or_null <- function(steps) tryCatch(steps, error = function(problem) NULL)
data_of <- function(fit) unclass(brms::standata(fit))
values_of <- function(data) rapply(data, function(x) c(dim(x), as.numeric(x)), how = "list")

# A column such as one from `read_sav` works only with its package's methods.
load_methods_for <- function(data) {
  packages <- c(
    haven_labelled = "haven", integer64 = "bit64", vctrs_vctr = "vctrs", hms = "hms", units = "units"
  )
  for (each in packages[names(packages) %in% unlist(lapply(data, class))]) {
    requireNamespace(each, quietly = TRUE)
  }
}

fitted_reading <- function(fit) {
  load_methods_for(fit$data)
  orders <- usual_orders(fit)
  fit <- prepared(fit, if (length(orders)) orders[[1]])
  if (any(vapply(fit$data, names_foreign_contrasts, TRUE))) refuse_coding(fit)
  readings <- agreeing_readings(fit, orders)
  if (!length(readings)) refuse_coding(fit)

  is_assumed <- all(vapply(readings, function(each) each$options$contrasts[1] %in% NUMBERED, TRUE))
  readings <- readings[!duplicated(lapply(readings, function(each) values_of(each$data)))]
  if (is_assumed || !are_equivalent(readings)) {
    verdicts <- vapply(readings, gives_sampled_density, NA)
    if (!anyNA(verdicts)) {
      readings <- readings[verdicts]
      is_assumed <- FALSE
    }
  }
  is_doubtful <- is_assumed && any(vapply(fit$data, has_foreign_contrasts, TRUE))
  if (!length(readings) || is_doubtful || !are_equivalent(readings)) refuse_coding(fit)
  c(readings[[1]], list(assumed = if (is_assumed) uncoded_columns(fit)))
}

prepared <- function(fit, levels) {
  has_basis <- max(fit$version$brms, fit$version$restructure) >= "2.19.3"
  fit$data <- in_time_order(fit, levels)
  stand_in_for_functions(fit$data)
  keep_data_as_stored()
  fit <- brms::restructure(fit)
  # `restructure` made this one up from today's options. Without it, each reading makes its own.
  if (!has_basis) fit$basis <- NULL
  # They had another name up to 2.21.
  if (!is.null(fit$basis[["levels"]])) fit$basis$group_levels <- fit$basis[["levels"]]
  fit$threads <- brms::threading(NULL)
  fit
}

agreeing_readings <- function(fit, orders) {
  under <- function(orders, scipen) {
    found <- list()
    choices <- with_options(list(scipen = scipen), possible_contrasts(fit))
    for (levels in orders) for (contrasts in choices) {
      found <- c(found, list(reading_under(fit, levels, contrasts, scipen)))
    }
    Filter(Negate(is.null), found)
  }
  found <- under(orders, scipen = 0)
  # `scipen` decides whether the group 100000 is called "1e+05".
  if (!length(found)) found <- under(orders, scipen = 999)
  if (!length(found)) found <- under(orders_from_names(fit), scipen = 0)
  # If brms cannot read the fit at all, its own error says why.
  if (!length(found)) brms::get_prior(fit$formula, fit$data, data2 = fit$data2)
  found
}

# The values of `options(contrasts)` that could give different data.
possible_contrasts <- function(fit) {
  works_with <- function(...) {
    !is.null(or_null(with_options(list(contrasts = c(...)), data_of(fit))))
  }
  # Contrasts that do not exist raise an error if they are used.
  if (works_with("absent", "absent")) return(list(c("contr.treatment", "contr.poly")))
  if (works_with("contr.treatment", "absent")) return(lapply(CONTRASTS, c, "contr.poly"))
  unlist(lapply(CONTRASTS, function(first) lapply(CONTRASTS, function(x) c(first, x))), FALSE)
}

# Returns NULL if the fit's records speak against it.
reading_under <- function(fit, levels, contrasts, scipen) {
  settings <- list(contrasts = contrasts, scipen = scipen)
  with_options(settings, {
    stored <- fit
    fit$data <- with_levels(fit$data, levels)
    table <- or_null(brms::get_prior(fit$formula, fit$data, data2 = fit$data2))
    if (!has_recorded_names(fit, table) || !can_be_factors(stored, names(levels))) return(NULL)
    # Without the terms, reports use Stan's names.
    terms <- or_null(terms_of(fit, table))
    reading <- list(fit = fit, options = settings, data = data_of(fit), terms = terms)
    if (agrees_with_records(reading)) reading
  })
}

# As a factor, a column means something else to a term such as `mo(as.numeric(dose))`.
can_be_factors <- function(fit, columns) {
  if (!length(columns)) return(TRUE)
  before <- or_null(values_of(data_of(fit)))
  fit$data[columns] <- lapply(fit$data[columns], as.factor)
  identical(or_null(values_of(data_of(fit))), before)
}

names_foreign_contrasts <- function(column) {
  contrasts <- attr(column, "contrasts")
  is.character(contrasts) && !contrasts %in% CONTRASTS
}

# A factor with such contrasts may have got them from `options(contrasts)`, as the text would have.
has_foreign_contrasts <- function(column) {
  contrasts <- attr(column, "contrasts")
  if (!is.matrix(contrasts) || !is.null(colnames(contrasts))) return(FALSE)
  is_from <- function(name) identical(as.numeric(contrasts), as.numeric(get(name)(nrow(contrasts))))
  !any(vapply(NUMBERED, is_from, TRUE))
}

# The columns whose coding the fit leaves open, and which would keep it as factors.
uncoded_columns <- function(fit) {
  is_open <- function(x) {
    can_be_coded <- is.character(x) || is.logical(x) || is.factor(x)
    can_be_coded && !is.matrix(x) && !is.matrix(attr(x, "contrasts")) && length(unique(x)) > 1
  }
  is_only_group <- function(name) {
    name %in% fit$ranef$group && !any(grepl(name, fit$prior$coef, fixed = TRUE))
  }
  columns <- names(Filter(is_open, fit$data))
  Filter(function(name) !is_only_group(name) && can_be_factors(fit, name), columns)
}

refuse_coding <- function(fit) {
  columns <- uncoded_columns(fit)
  if (length(columns)) refuse("coding", columns = as.list(columns)) else refuse("other data")
}
