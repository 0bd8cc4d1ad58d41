# Turns one file into JSON: a program with its data, or a refusal that brms_refusals.py words.

refuse <- function(kind, ...) {
  written <- function(x) if (is.list(x)) array_of(quoted(unlist(x))) else quoted(x)
  text <- object_of(lapply(list(refusal = kind, ...), written))
  stop(structure(list(message = text), class = c("refusal", "condition")))
}
or_refuse <- function(steps, kind, ...) {
  tryCatch(steps, error = function(problem) refuse(kind, detail = conditionMessage(problem), ...))
}

export <- function(path) {
  on.exit(rm(list = ls(globalenv()), envir = globalenv()))
  tryCatch(export_fit(read_fit(path)), refusal = conditionMessage)
}

read_fit <- function(path) {
  # A small compressed file can hold a huge object.
  mem.maxVSize(most_megabytes)
  fit <- or_refuse(readRDS(path), "unreadable")
  mem.maxVSize(2 * most_megabytes)
  classes <- class(fit)
  if ("stanreg" %in% classes) refuse("rstanarm", call = or_refuse(call_of_brm(fit), "unreadable"))
  if ("data.frame" %in% classes) refuse("data frame")
  if ("brmsfit_multiple" %in% classes) refuse("multiple")
  if (!"brmsfit" %in% classes) refuse("other class", detail = classes[1])
  fit
}

call_of_brm <- function(stanreg) {
  family <- stanreg$family
  name <- if (is.list(family) && is.character(family$family)) family$family else "..."
  renamed <- c(neg_binomial_2 = "negbinomial", beta = "Beta", "Beta regression" = "Beta")
  if (name %in% names(renamed)) name <- renamed[[name]]
  formula <- stanreg$formula
  if (name == "binomial") {
    response <- formula[[2]]
    if (is.call(response) && identical(response[[1]], as.name("cbind"))) {
      formula[[2]] <- bquote(.(response[[2]]) | trials(.(response[[2]]) + .(response[[3]])))
    } else {
      name <- "bernoulli"
    }
  }
  if (name != "...") name <- sprintf("%s(\"%s\")", name, family$link)
  if (inherits(stanreg, "polr")) name <- "cumulative()"
  data <- if (is.name(stanreg$call$data)) as.character(stanreg$call$data) else "..."
  sprintf("brm(%s, data = %s, family = %s", on_one_line(formula), data, name)
}

export_fit <- function(fit) {
  or_refuse(library(brms), "no brms")
  saved_by <- or_refuse(format(as.package_version(fit$version$brms)), "failed")
  installed <- format(utils::packageVersion("brms"))
  or_refuse(
    {
      check_size(NROW(fit$data) * sum(nzchar(fit$prior$coef)))
      reading <- fitted_reading(fit)
      check_size(sum(rapply(reading$data, length)))
      program <- program_of(fit, reading)
      check_declared(program, reading$data)
      object_of(list(
        program = quoted(program),
        data = object_of(lapply(reading$data, numbers)),
        info = info_of(fit, reading),
        assumed = array_of(quoted(reading$assumed))
      ))
    },
    if (saved_by == installed) "failed" else "other version",
    saved_by = saved_by, installed = installed
  )
}

check_size <- function(values) if (values > most_values) refuse("too large")

program_of <- function(fit, reading) {
  if (!isTRUE(fit$threads$threads > 0)) return(fit$model)
  # Threads change no density, and bfcheck's workers have one each.
  normalize <- !grepl("_lup[dm]f", fit$model)
  with_options(
    reading$options, brms::stancode(reading$fit, regenerate = TRUE, normalize = normalize)
  )
}

# The program is that of the brms that made the fit, and the data are those of the installed one.
check_declared <- function(program, data) {
  code <- gsub("//[^\n]*", "", program)
  block <- regmatches(code, regexpr("(?m)^data \\{[^}]*", code, perl = TRUE))
  declarations <- unlist(strsplit(gsub("\\[[^;]*?\\]|<[^>]*>", " ", block, perl = TRUE), ";"))
  declared <- regmatches(declarations, regexpr("\\w+(?=\\s*$)", declarations, perl = TRUE))
  missing <- setdiff(declared, names(data))
  if (length(missing)) stop("its program needs `", missing[1], "`, which `standata` does not give")
}
