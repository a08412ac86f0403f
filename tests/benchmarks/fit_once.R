# As fit_once.py, for lm and lmerTest:  Rscript fit_once.R CSV FORMULA
suppressPackageStartupMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.data.frame(data.table::fread(arguments[1], stringsAsFactors = TRUE))
fitter <- if (grepl("[|]", arguments[2])) lmer else lm
seconds <- c()
for (round in seq_len(if (nrow(rows) < 10000) 7 else 1)) {
  invisible(gc())
  start <- Sys.time()
  model <- fitter(as.formula(arguments[2]), rows)
  table <- coef(summary(model))
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(median(seconds), sprintf("%.6f", logLik(model)), "\n")
