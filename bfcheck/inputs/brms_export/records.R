# Tests a reading against what the fit recorded when it was made.

has_recorded_names <- function(fit, table) {
  coefficients_in <- function(table) {
    is_named <- table$class %in% c("b", "sd", "sdgp") & nzchar(table$coef)
    paste(table$class, table$group, table$coef)[is_named]
  }
  !is.null(table) && setequal(coefficients_in(table), coefficients_in(fit$prior))
}

agrees_with_records <- function(reading) {
  has_known_groups(reading$data) &&
    has_stored_categories(reading$fit) &&
    has_slopes_in_place(reading$fit, reading$terms) &&
    has_priors_in_place(reading$fit, reading$terms) &&
    gives_sampled_means(reading)
}

# brms numbers a group that it does not find in the fit as a new one.
has_known_groups <- function(data) {
  indices <- grep("^J_[0-9]", names(data), value = TRUE)
  counts <- sub("^J(_[0-9]+).*", "N\\1", indices)
  all(as.logical(Map(function(index, count) max(index) <= count, data[indices], data[counts])))
}

# brms computes a response such as `ordered(answer)` again, and may sort its categories otherwise.
has_stored_categories <- function(fit) {
  all(vapply(parts_of(fit), function(part) {
    stored <- fit$data[[response_of(part)]]
    is_sorted_again <- is.ordered(stored) || (is.factor(stored) && is.null(fit$basis))
    if (!is_sorted_again) return(TRUE)
    again <- eval(str2lang(response_of(part)), fit$data, environment(part$formula))
    identical(levels(factor(again)), levels(factor(stored)))
  }, TRUE))
}

has_slopes_in_place <- function(fit, terms) {
  slopes <- terms[grepl("^sd_[0-9]+\\[", terms$stan), ]
  recorded <- paste0("sd_", fit$ranef$id, "[", fit$ranef$cn, "] ", fit$ranef$coef)
  all(paste(slopes$stan, slopes$coef) %in% recorded)
}

# The program gives the place of each coefficient that has a prior of its own.
has_priors_in_place <- function(fit, terms) {
  key <- function(rows) paste(rows$coef, rows$resp, rows$dpar, rows$nlpar)
  elements <- terms[terms$kind == "b" & grepl("[", terms$stan, fixed = TRUE), ]
  table <- as.data.frame(fit$prior)
  own <- table[table$class == "b" & key(table) %in% key(elements), ]
  program <- gsub("\\s|_lu?pdf", "", fit$model)
  is_in_place <- function(prior, place) {
    name <- sub("\\(.*", "", prior)
    arguments <- sub("^\\w+\\(", "", prior)
    statement <- if (name == "constant") {
      paste0(place, "=", sub("[,)].*", "", arguments))
    } else {
      paste0(name, "(", place, "|", arguments)
    }
    !grepl("^\\w+\\(.+\\)$", prior) || grepl(statement, program, fixed = TRUE)
  }
  places <- elements$stan[match(key(own), key(elements))]
  all(as.logical(Map(is_in_place, gsub("\\s", "", own$prior), places)))
}
