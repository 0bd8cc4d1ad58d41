# Makes brms use a fit's data as `brm` left them.

# `get_prior` and `make_stancode` would prepare the data again: drop unused levels, code `factor(x)`
# by today's options, and look for the user's functions.
keep_data_as_stored <- function() {
  utils::assignInNamespace("validate_data", function(data, ...) data, "brms")
}

# brms computes some terms again, such as a response `f(y)`. Here `f` may be missing, or not the
# user's own. Its stored values then stand in, unless `brm` has since dropped or sorted rows, or may
# have dropped a factor's levels.
stand_in_for_functions <- function(data) {
  if (!is.null(attr(data, "na.action")) || is.unsorted(attr(data, "old_order"))) return()
  terms <- attr(data, "terms")
  calls <- as.list(attr(terms, "variables"))[-1]
  for (at in seq_along(calls)) {
    call <- calls[[at]]
    if (!is.call(call) || !is.name(call[[1]])) next
    involved <- data[c(at, which(names(data) %in% all.vars(call)))]
    if (any(vapply(involved, is.factor, TRUE))) next
    again <- tryCatch(eval(call, data, environment(terms)), error = function(problem) NULL)
    if (!identical(c(again), c(data[[at]]))) stand_in(call, data[[at]])
  }
}

stand_in <- function(call, values) {
  force(call)
  force(values)
  name <- as.character(call[[1]])
  other <- get0(name, globalenv(), mode = "function")
  arguments_of <- function(call) on_one_line(as.list(call)[-1])
  assign(name, envir = globalenv(), function(...) {
    asked <- sys.call()
    if (arguments_of(asked) == arguments_of(call)) return(values)
    if (is.null(other)) stop("could not find function \"", name, "\"")
    asked[[1]] <- other
    eval(asked, parent.frame())
  })
}

# Up to 2.22, brms stored a time series unsorted, and sorted it on each use.
in_time_order <- function(fit, levels) {
  if (!is.null(attr(fit$data, "old_order"))) return(fit$data)
  sorted <- brms:::order_data(with_levels(fit$data, levels), brms::brmsterms(fit$formula))
  places <- attr(sorted, "old_order")
  if (is.null(places)) return(fit$data)
  structure(fit$data[order(places), , drop = FALSE], old_order = places)
}
