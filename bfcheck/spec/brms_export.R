# Writes the Stan program and data of saved brms fits as JSON, with the fits' own names for things.
# Its arguments are pairs of a fit and the file to write. It compiles nothing, and needs only brms.

quoted <- function(text) {
  escape <- function(one) {
    codes <- utf8ToInt(iconv(enc2utf8(one), "UTF-8", "UTF-8", sub = "?"))
    letters <- intToUtf8(codes, multiple = TRUE)
    special <- codes < 32 | codes %in% c(34, 92)
    letters[special] <- sprintf("\\u%04x", codes[special])
    paste0("\"", paste(letters, collapse = ""), "\"")
  }
  vapply(as.character(text), escape, "")
}
array_of <- function(items) paste0("[", paste(items, collapse = ","), "]")
object_of <- function(items) {
  paste0("{", paste(quoted(names(items)), unlist(items), sep = ":", collapse = ","), "}")
}

# The values run down the columns, with every digit.
numbers <- function(x) {
  if (is.list(x)) return(array_of(vapply(x, numbers, "")))
  values <- as.numeric(x)
  text <- ifelse(is.finite(values), sprintf("%.17g", values), sprintf("\"%s\"", values))
  text[is.na(values)] <- "\"NaN\""
  shape <- if (is.null(dim(x)) && length(x) != 1) length(x) else dim(x)
  object_of(list(shape = array_of(shape), values = array_of(text)))
}

# Gives each row of the table of priors its number as a prior, and sees where brms puts that.
terms_of <- function(fit) {
  table <- brms::get_prior(fit$formula, fit$data, data2 = fit$data2)
  rows <- seq_len(nrow(table))
  is_correlation <- grepl("^(cor|rescor|L)", table$class)
  is_marked <- !grepl("^(simo|theta$)", table$class)
  marks <- sprintf("%s(%d.25)", ifelse(is_correlation, "lkj", "marker"), rows)
  table$prior[is_marked] <- marks[is_marked]
  code <- brms::make_stancode(fit$formula, fit$data, prior = table, data2 = fit$data2)
  pattern <- "_lu?pdf\\(([[:alnum:]_]+(\\[[0-9]+\\])?) \\| ([0-9]+)\\.25\\)"
  found <- regmatches(code, gregexpr(pattern, code))[[1]]
  vapply(found, function(call) {
    row <- as.data.frame(table)[as.integer(sub(pattern, "\\3", call)), ]
    fields <- c(
      list(stan = sub(pattern, "\\1", call), kind = row$class),
      row[c("coef", "group", "resp", "dpar", "nlpar")]
    )
    object_of(lapply(fields, quoted))
  }, "")
}

on_one_line <- function(x) gsub("\\s+", " ", paste(deparse(x), collapse = " "))

info_of <- function(fit) {
  parts <- if (is.null(fit$formula$forms)) list(fit$formula) else fit$formula$forms
  formulas <- unlist(lapply(parts, function(part) c(part$formula, part$pforms)))
  families <- vapply(parts, function(part) {
    family <- if (is.null(part$family)) fit$family else part$family
    if (identical(family$family, "custom")) family$name else family$family
  }, "")
  response <- parts[[1]]$formula[[2]]
  while (is.call(response) && identical(response[[1]], as.name("|"))) response <- response[[2]]
  source <- fit$prior$source
  defaults <- array_of(quoted(setdiff(fit$prior$prior[source == "default"], "")))
  object_of(list(
    formula = quoted(paste(vapply(formulas, on_one_line, ""), collapse = ", ")),
    family = quoted(paste(families, collapse = ", ")),
    response = quoted(on_one_line(response)),
    data_name = quoted(c(attr(fit$data, "data_name"), "")[1]),
    variables = array_of(quoted(intersect(all.vars(attr(fit$data, "terms")), names(fit$data)))),
    dropped_rows = array_of(quoted(names(attr(fit$data, "na.action")))),
    default_priors = if (is.null(source) || any(source == "(unknown)")) "null" else defaults,
    # Without these, reports use Stan's names.
    terms = array_of(tryCatch(terms_of(fit), error = function(problem) character()))
  ))
}

refusal <- function(kind, detail) object_of(list(refusal = quoted(kind), detail = quoted(detail)))
attempt <- function(kind, steps) {
  tryCatch(steps, error = function(problem) refusal(kind, conditionMessage(problem)))
}

export <- function(path) {
  failure <- attempt("no brms", { loadNamespace("brms"); NULL })
  if (is.null(failure)) failure <- attempt("unreadable", { fit <- readRDS(path); NULL })
  if (!is.null(failure)) return(failure)
  if (inherits(fit, "brmsfit_multiple")) return(refusal("multiple", ""))
  if (!inherits(fit, "brmsfit")) return(refusal("other class", class(fit)[1]))
  attempt("failed", {
    library(brms)
    fit <- restructure(fit)
    program <- stancode(fit)
    # Threads change no density, and bfcheck's workers have one each.
    if (isTRUE(fit$threads$threads > 0)) {
      fit$threads <- threading(NULL)
      program <- stancode(fit, regenerate = TRUE, normalize = !grepl("_lup[dm]f", program))
    }
    object_of(list(
      program = quoted(program),
      data = object_of(lapply(unclass(standata(fit)), numbers)),
      info = info_of(fit)
    ))
  })
}

paths <- matrix(commandArgs(TRUE), nrow = 2)
for (at in seq_len(ncol(paths))) {
  text <- suppressMessages(suppressWarnings(export(paths[1, at])))
  writeLines(text, paths[2, at], useBytes = TRUE)
}
