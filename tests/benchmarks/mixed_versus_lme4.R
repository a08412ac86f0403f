# lme4's fit of each design in a folder written by mixed_versus_lme4.py, as one JSON file beside each data file.
suppressPackageStartupMessages(library(lmerTest))
folder <- commandArgs(trailingOnly = TRUE)[1]
designs <- read.delim(file.path(folder, "designs.tsv"))
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9, maxfun = 1e5), calc.derivs = FALSE)

inference <- function(model, method) {
  table <- coef(summary(model, ddf = method))
  joint <- contest(model, diag(nrow(table))[-1, ], ddf = method)
  c(table[, "Std. Error"], table[, "df"], joint$DenDF, joint$`F value`)
}

answers <- function(design) {
  data <- read.csv(file.path(folder, paste0(design$name, ".csv")))
  arguments <- list(as.formula(design$formula), data, REML = design$reml, control = control)
  if (design$weighted) arguments$weights <- data$w
  model <- do.call(lmer, arguments)
  out <- list(log_likelihood = as.numeric(logLik(model)), sigma = sigma(model))
  if (design$reml && !design$weighted) out$`kenward-roger` <- inference(model, "Kenward-Roger")
  if (isSingular(model, 1e-2)) return(out)
  effects <- as.data.frame(ranef(model))
  out$conditional_sds <- sort(effects$condsd)
  out$modes <- sort(effects$condval)
  out$satterthwaite <- inference(model, "Satterthwaite")
  out
}

for (i in seq_len(nrow(designs))) {
  out <- tryCatch(suppressMessages(suppressWarnings(answers(designs[i, ]))), error = function(e) list(error = conditionMessage(e)))
  jsonlite::write_json(out, file.path(folder, paste0(designs$name[i], ".json")), digits = NA, auto_unbox = TRUE)
}
