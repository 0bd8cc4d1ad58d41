# Writes JSON, since brms is the only package that the user must have.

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
  # As rstan does with a data frame in a `stanvar`.
  if (is.data.frame(x)) x <- data.matrix(x)
  if (is.list(x)) return(array_of(vapply(x, numbers, "")))
  values <- as.numeric(x)
  text <- ifelse(is.finite(values), sprintf("%.17g", values), sprintf("\"%s\"", values))
  text[is.na(values)] <- "\"NaN\""
  shape <- if (is.null(dim(x)) && length(x) != 1) length(x) else dim(x)
  object_of(list(shape = array_of(shape), values = array_of(text)))
}
