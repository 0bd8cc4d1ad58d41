# The orders that the values of text columns may have had. R sorts them by the rules of its locale,
# which a fit does not name and this computer may lack, so the usual rules are written out here.

PUNCTUATION <- utf8ToInt("\t\n _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")
# The plain letter of each code point from 192 to 383.
UNACCENTED <- utf8ToInt(paste0(
  "aaaaaaaceeeeiiiidnooooo*ouuuuyzsaaaaaaaceeeeiiiidnooooo/ouuuuyzy",
  "aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkklllllll",
  "lllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs"
))

unaccented <- function(codes) {
  is_accented <- codes %in% 192:383
  replace(codes, is_accented, UNACCENTED[codes[is_accented] - 191])
}
punctuation_first <- function(codes) {
  ifelse(codes %in% PUNCTUATION, match(codes, PUNCTUATION), codes + length(PUNCTUATION))
}

as_key <- function(codes) paste(sprintf("%06x", as.integer(codes)), collapse = "")

# A collation turns texts into keys that sort in its order. Small letters win ties.
dictionary <- function(weights) {
  function(texts) {
    vapply(texts, USE.NAMES = FALSE, FUN.VALUE = "", function(text) {
      small <- utf8ToInt(tolower(text))
      paste(as_key(weights(small)), as_key(small), as_key(utf8ToInt(text) != small))
    })
  }
}
COLLATIONS <- list(
  icu = dictionary(function(codes) punctuation_first(unaccented(codes))),
  windows = dictionary(function(codes) punctuation_first(unaccented(codes[!codes %in% c(39, 45)]))),
  letters_only = dictionary(function(codes) unaccented(codes[!codes %in% PUNCTUATION])),
  nordic = dictionary(punctuation_first),
  c = identity
)

keys_of <- function(texts, collation) {
  collation(iconv(enc2utf8(as.character(texts)), "UTF-8", "UTF-8", sub = "byte"))
}
collated <- function(texts, collation) texts[order(keys_of(texts, collation))]

text_values <- function(data) {
  lapply(Filter(function(x) is.character(x) && !is.matrix(x), data), function(x) sort(unique(c(x))))
}

with_levels <- function(data, levels) {
  for (name in names(levels)) data[[name]] <- factor(data[[name]], levels[[name]])
  data
}

# The order that the fit itself gives for text that names groups or categories.
recorded_levels <- function(fit, values) {
  parts <- parts_of(fit)
  found <- c(
    attr(fit$ranef, "levels"),
    setNames(as.list(fit$ranef$bylevels), fit$ranef$by),
    setNames(lapply(parts, function(part) part$family$cats), vapply(parts, response_of, ""))
  )
  found <- lapply(found[intersect(names(found), names(values))], as.vector)
  found[vapply(names(found), function(name) setequal(found[[name]], values[[name]]), TRUE)]
}

# brms sorts its table of priors, which thus shows how that R sorted.
could_have_sorted <- function(collation, fit, recorded) {
  table <- as.data.frame(fit$prior)[c("class", "group", "resp", "dpar", "nlpar", "coef")]
  keys <- lapply(table[nzchar(table$class), ], keys_of, collation)
  is_in_order <- function(levels) !is.unsorted(keys_of(levels, collation))
  !is.unsorted(do.call(order, unname(keys))) && all(vapply(recorded, is_in_order, TRUE))
}

# An order is a list of levels, for each column whose order is not the one that this R gives.
as_orders <- function(arrangements, values, recorded) {
  unique(lapply(arrangements, function(arrange) {
    levels <- Map(arrange, values, names(values))
    levels[names(recorded)] <- recorded
    levels[!as.logical(Map(identical, levels, values))]
  }))
}

usual_orders <- function(fit) {
  values <- text_values(fit$data)
  recorded <- recorded_levels(fit, values)
  possible <- Filter(function(each) could_have_sorted(each, fit, recorded), COLLATIONS)
  arrangements <- lapply(possible, function(each) function(texts, name) collated(texts, each))
  as_orders(arrangements, values, recorded)
}

# For any other locale, the coefficients' names tell which level is the reference. The rest is
# tried forwards and backwards, which shows whether it matters.
orders_from_names <- function(fit) {
  values <- text_values(fit$data)
  coefficients <- paste0(":", c(fit$ranef$coef, fit$prior$coef), ":", collapse = "")
  arrangement <- function(is_backwards, is_reference_last) {
    function(texts, name) {
      labels <- paste0(":", brms:::rename(paste0(name, texts)), ":")
      places <- vapply(labels, regexpr, 0L, coefficients, fixed = TRUE)
      named <- texts[places > 0][order(places[places > 0])]
      unnamed <- texts[places < 0]
      sides <- if (is_reference_last) list(named, unnamed) else list(unnamed, named)
      unlist(if (is_backwards) lapply(sides, rev) else sides)
    }
  }
  arrangements <- Map(arrangement, c(FALSE, TRUE), c(FALSE, FALSE, TRUE, TRUE))
  as_orders(arrangements, values, recorded_levels(fit, values))
}
