# Rscript glmnet_graded.R TABLE.tsv SHEET.tsv: the lasso on the sheet's folds, tuned inside each.
suppressMessages({library(data.table); library(glmnet)})
table <- fread(commandArgs(TRUE)[1], nThread = 1)
sheet <- fread(commandArgs(TRUE)[2], nThread = 1)
values <- as.matrix(table[match(sheet$sample, table$sample), -1])
values[is.na(values)] <- 0
is_survival <- "time" %in% names(sheet)
outcome <- if (is_survival) cbind(time = pmax(sheet$time, 1e-6), status = sheet$event) else cbind(sheet$outcome)
set.seed(0)
for (split in c("split1", "split2", "split3")) {
  for (test in lapply(1:5, `==`, sheet[[split]])) {
    fit <- suppressWarnings(cv.glmnet(values[!test, ], outcome[!test, ], nfolds = 5, dfmax = 40,
                                      family = if (is_survival) "cox" else "gaussian"))
    predict(fit, values[test, ], s = "lambda.min")
  }
}
