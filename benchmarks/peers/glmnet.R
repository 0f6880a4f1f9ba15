# Usage: Rscript glmnet.R FOLDER ROWS COLUMNS RUNS TASK.
# Prints after each run the least seconds so far, the best CV loss and the version.
suppressMessages({library(glmnet); library(parallel)})
args <- commandArgs(TRUE)
rows <- as.integer(args[2]); columns <- as.integer(args[3])
numbers <- function(name, count) readBin(file.path(args[1], name), "double", count)
x <- matrix(numbers("x", rows * columns), rows, columns, byrow = TRUE)
if (mean(x != 0) < 0.1) x <- Matrix::Matrix(x, sparse = TRUE)
y <- numbers("y", rows); folds <- numbers("folds", rows) + 1
families <- c(regression = "gaussian", classes = "binomial", several = "multinomial", counts = "poisson")
family <- families[[args[5]]]
twice <- if (family %in% c("binomial", "multinomial")) 2 else 1  # their deviance is two log losses

sweep <- function(cores) {
  best <- function(alpha) {
    min(cv.glmnet(x, y, family = family, alpha = alpha, foldid = folds, nlambda = 100)$cvm) / twice
  }
  min(unlist(mclapply(c(0, 0.1, 0.5, 0.9, 1), best, mc.cores = cores, mc.preschedule = FALSE)))
}
seconds <- c()
for (run in seq_len(as.integer(args[4]))) {
  # Forking can cost more than it saves on small data, so the faster way counts.
  for (cores in if (rows * columns < 1e5) c(2, 1) else 2) {
    seconds <- c(seconds, system.time(loss <- sweep(cores))[["elapsed"]])
    cat(min(seconds), format(loss, digits = 12), as.character(packageVersion("glmnet")), "\n")
    flush(stdout())
  }
}
