# Writes the tables in this folder. It needs the packages haven, writexl, jsonlite and bit64.
d <- data.frame(
  subj = rep(c("ann", "bob", "Zoë", "dee"), each = 2),
  group = factor(rep(c("placebo", "drug"), 4), levels = c("placebo", "drug")),
  y = c(-0.6, 1.234, 0.47, 1.9, -0.3, 1.7, -0.6, 0.1),
  age = c(21, NA, 19, 22, NA, 25, 20, 23),
  day = as.Date("2026-03-01") + 0:7
)
write.csv(d, "d.csv", row.names = FALSE, fileEncoding = "UTF-8")
writexl::write_xlsx(d, "d.xlsx")
haven::write_sav(d, "d.sav")
haven::write_sav(d, "d.zsav", compress = "zsav")
haven::write_dta(d, "d.dta")
saveRDS(d, "d.rds")
saveRDS(d, "xz.rds", compress = "xz")
saveRDS(d, "bzip2.rds", compress = "bzip2", version = 2)
saveRDS(d, "text.rds", ascii = TRUE, compress = FALSE)
notes <- data.frame(topic = "piloting")
twice <- function(x) 2 * x
save(notes, twice, d, file = "d.RData")
fit <- glm(y ~ group, data = d)
others <- list(as.raw(1:3), .BaseNamespaceEnv, as.environment("package:stats"))
others$nested <- compiler::cmpfun(eval(bquote(function() .(compiler::cmpfun(function(x) x + 1))(1))))
save(fit, others, d, file = "fits.RData", compress = "xz")
jsonlite::write_json(
  list(N = 8, J = 4, subj = rep(c(1, 2, 4, 3), each = 2), group = as.integer(d$group), y = d$y),
  "d.json", auto_unbox = TRUE, digits = NA
)

pilot <- d[1:4, ]
save(d, pilot, file = "two.RData")
writexl::write_xlsx(list(d = d, pilot = pilot), "two.xlsx")

# What data frames pick up in use.
worn <- tibble::as_tibble(d)
worn$y <- scale(d$y, center = FALSE, scale = FALSE)
worn$subj <- bit64::as.integer64(paste0("123456789012345678", c(1, 1, 2, 2, 4, 4, 3, 3)))
worn$trial <- 1:8
worn$fits <- as.list(1:8)
worn$X <- cbind(1:8, 8:1)
saveRDS(worn, "worn.rds")

alphabetical <- transform(d, group = factor(as.character(group)))
saveRDS(alphabetical, "alphabetical.rds")

# A five-point scale on which nobody chose the last point, with a code for no answer.
points <- c(never = 1, rarely = 2, sometimes = 3, often = 4, always = 5)
ratings <- c(1, 2, 2, 3, 4, 4)
labelled <- function(x) {
  data.frame(rating = haven::labelled_spss(x, c(points, skipped = 6), na_values = 6))
}
haven::write_sav(labelled(ratings), "ratings.sav")
saveRDS(data.frame(rating = factor(ratings, points, names(points))), "ratings.rds")
haven::write_sav(labelled(c(ratings, 6)), "skipped.sav")
saveRDS(labelled(c(ratings, 6)), "skipped.rds")
tagged <- haven::labelled(c(ratings, haven::tagged_na("a")), c(points, skipped = haven::tagged_na("a")))
haven::write_dta(data.frame(rating = tagged), "skipped.dta")

results <- data.frame(
  true_model = factor(c("poisson", "negbin", "negbin", "poisson"), c("poisson", "negbin")),
  log_bf = c(-1.25, 0.5, 1234.5, -0.125)
)
writexl::write_xlsx(results, "results.xlsx")
haven::write_sav(results, "results.sav")
haven::write_dta(results, "results.dta")
saveRDS(results, "results.rds")

saveRDS(structure(list(y = 1:2e9), class = "data.frame", row.names = c(NA, -2e9L)), "long.rds")
saveRDS(list(N = 2, y = c(1, 2)), "list.rds")
