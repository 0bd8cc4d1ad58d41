# Writes the Stan program and data of saved brms fits as JSON, with the fits' own names for things.
# It runs without the user's .Rprofile, compiles nothing, and needs only brms.
# Its arguments are this folder, the file that libraries.R wrote, the limits on a fit's bytes and on
# its data's values, and then pairs of a fit and the file to write.
local(envir = new.env(parent = as.environment("package:stats")), {
  given <- commandArgs(TRUE)
  .libPaths(readRDS(given[2]))
  most_megabytes <- as.numeric(given[3]) / 2^20
  most_values <- as.numeric(given[4])
  paths <- matrix(given[-(1:4)], nrow = 2)

  Sys.setlocale("LC_COLLATE", "C")
  for (locale in c("C.UTF-8", "en_US.UTF-8", ".UTF-8")) {
    if (!l10n_info()$`UTF-8`) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
  }
  for (part in setdiff(dir(given[1], "\\.R$"), c("main.R", "libraries.R"))) {
    sys.source(file.path(given[1], part), environment())
  }

  for (at in seq_len(ncol(paths))) {
    text <- suppressMessages(suppressWarnings(export(paths[1, at])))
    writeLines(text, paths[2, at], useBytes = TRUE)
  }
})
