# What a fit says beyond its program and data.

# Gives each row of the table of priors its number as a prior, and sees where brms puts that.
terms_of <- function(fit, table) {
  rows <- seq_len(nrow(table))
  is_correlation <- grepl("^(cor|rescor|L)", table$class)
  is_marked <- !grepl("^(simo|theta$)", table$class)
  marks <- sprintf("%s(%d.25)", ifelse(is_correlation, "lkj", "marker"), rows)
  table$prior[is_marked] <- marks[is_marked]
  code <- brms::make_stancode(fit$formula, fit$data, prior = table, data2 = fit$data2)
  pattern <- "_lu?pdf\\(([[:alnum:]_]+(\\[[0-9]+\\])?) \\| ([0-9]+)\\.25\\)"
  found <- regmatches(code, gregexpr(pattern, code))[[1]]
  marked <- as.data.frame(table)[as.integer(sub(pattern, "\\3", found)), ]
  data.frame(
    stan = sub(pattern, "\\1", found), kind = marked$class,
    marked[c("coef", "group", "resp", "dpar", "nlpar")], stringsAsFactors = FALSE
  )
}

on_one_line <- function(x) gsub("\\s+", " ", paste(deparse(x), collapse = " "))

# A part is the formula of one response.
parts_of <- function(fit) if (is.null(fit$formula$forms)) list(fit$formula) else fit$formula$forms

response_of <- function(part) {
  response <- part$formula[[2]]
  while (is.call(response) && identical(response[[1]], as.name("|"))) response <- response[[2]]
  on_one_line(response)
}

info_of <- function(fit, reading) {
  terms <- reading$terms
  parts <- parts_of(fit)
  formulas <- unlist(lapply(parts, function(part) c(part$formula, part$pforms)))
  families <- vapply(parts, function(part) {
    family <- if (is.null(part$family)) fit$family else part$family
    if (identical(family$family, "custom")) family$name else family$family
  }, "")
  source <- fit$prior$source
  defaults <- array_of(quoted(setdiff(fit$prior$prior[source == "default"], "")))
  term <- function(row) object_of(lapply(terms[row, ], quoted))
  object_of(c(terms_and_codings(reading), list(
    version = quoted(format(fit$version$brms)),
    formula = quoted(paste(vapply(formulas, on_one_line, ""), collapse = ", ")),
    family = quoted(paste(families, collapse = ", ")),
    response = quoted(response_of(parts[[1]])),
    data_name = quoted(c(attr(fit$data, "data_name"), "")[1]),
    variables = array_of(quoted(intersect(all.vars(attr(fit$data, "terms")), names(fit$data)))),
    dropped_rows = array_of(quoted(names(attr(fit$data, "na.action")))),
    default_priors = if (is.null(source) || any(source == "(unknown)")) "null" else defaults,
    terms = array_of(vapply(seq_len(NROW(terms)), term, ""))
  )))
}
