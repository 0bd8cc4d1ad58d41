data <- jsonlite::fromJSON(commandArgs(trailingOnly = TRUE)[1])
test <- BayesFactor::ttestBF(data$y, rscale = sqrt(2) / 2)
cat(jsonlite::toJSON(list(H0 = 0, H1 = test@bayesFactor$bf), auto_unbox = TRUE, digits = NA))
