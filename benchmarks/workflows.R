# One whole workflow in R, for targets.py to time: Rscript workflows.R WORKFLOW TABLE.csv
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2])
x <- scale(data[setdiff(names(data), "y")])
data <- data.frame(x, y = data$y)
set.seed(123)

by_step <- function(direction) {
  start <- glm(if (direction == "forward") y ~ 1 else y ~ ., binomial, data)
  step(start, list(lower = ~1, upper = reformulate(colnames(x))), direction = direction, trace = 0)
}

by_ga <- function() {
  f1 <- function(genes) {
    called <- glm(reformulate(c("1", colnames(x)[genes == 1]), "y"), binomial, data)$fitted.values >= 0.5
    2 * sum(data$y[called]) / (sum(data$y) + sum(called))
  }
  GA::ga("binary", f1, nBits = ncol(x), popSize = 50, maxiter = 100, pcrossover = 0.5, pmutation = 0.01,
         elitism = 2, seed = 123, monitor = FALSE)
}

# Three step searches, the GA, three cv.glmnet fits, three bootstrapped glmStepAIC runs, and PCA.
tutorial <- function() {
  directions <- c("forward", "backward", "both")
  lapply(directions, by_step)
  by_ga()
  for (alpha in c(0, 0.5, 1)) glmnet::cv.glmnet(x, data$y, family = "binomial", alpha = alpha)
  for (direction in directions) {
    caret::train(x, factor(data$y), method = "glmStepAIC", direction = direction, trace = 0)
  }
  components <- data.frame(predict(caret::preProcess(x, method = "pca"), x), y = data$y)
  step(glm(y ~ ., binomial, components), direction = "both", trace = 0)
}

invisible(suppressWarnings(suppressMessages(
  switch(arguments[1], tutorial = tutorial(), ga = by_ga(), backward = by_step("backward")))))
