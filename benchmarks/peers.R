# Times one R peer: Rscript peers.R PEER TASK TABLE.csv THREADS OUT.json
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]; task <- arguments[2]; threads <- as.integer(arguments[4])
package <- sub(" .*", "", sub("^step$", "stats", peer))
if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) quit(status = 3)
data <- read.csv(arguments[3], stringsAsFactors = TRUE)
x <- model.matrix(y ~ ., data)[, -1]
y <- data$y
logistic <- all(y %in% 0:1)
family <- if (logistic) "binomial" else "gaussian"
variables <- setdiff(names(data), "y")

by_step <- function() {
  formula <- if (task == "forward") y ~ 1 else y ~ .
  start <- if (logistic) glm(formula, binomial, data) else lm(formula, data)
  direction <- if (task == "stepwise") "both" else task
  fit <- step(start, list(lower = ~1, upper = reformulate(variables)), direction = direction, trace = 0)
  list(terms = I(attr(terms(fit), "term.labels")))
}

by_branchglm <- function() {
  type <- switch(task, exhaustive = "switch branch and bound", stepwise = "backward", task)
  found <- BranchGLM::VariableSelection(
    y ~ ., data, family, if (logistic) "logit" else "identity", method = sub(".* ", "", peer),
    type = type, parallel = threads > 1, nthreads = threads, showprogress = FALSE)
  beta <- coef(found)[-1, 1]
  list(terms = I(unique(variables[attr(model.matrix(y ~ ., data[1:2, ]), "assign")[-1][beta != 0]])))
}

by_leaps <- function() {
  found <- summary(leaps::regsubsets(x, y, nvmax = ncol(x), really.big = TRUE))
  best <- which.min(length(y) * log(found$rss) + 2 * rowSums(found$which))
  list(terms = I(colnames(x)[found$which[best, -1]]))
}

by_lmselect <- function() {
  list(terms = I(setdiff(variable.names(lmSubsets::lmSelect(y ~ ., data, penalty = "AIC")), "(Intercept)")))
}

by_ga <- function() {
  f1 <- function(genes) {
    called <- glm(reformulate(c("1", variables[genes == 1]), "y"), binomial, data)$fitted.values >= 0.5
    2 * sum(y[called]) / (sum(y) + sum(called))
  }
  found <- GA::ga("binary", f1, nBits = length(variables), popSize = 50, maxiter = 100, pcrossover = 0.5,
                  pmutation = 0.01, elitism = 2, seed = 123, monitor = FALSE, parallel = workers)
  list(fitness = found@fitnessValue)
}

by_glmnet <- function() {
  alpha <- c(ridge = 0, elastic_net = 0.5, lasso = 1)[[task]]
  found <- glmnet::cv.glmnet(x, y, family = family, alpha = alpha, foldid = rep_len(1:10, length(y)),
                             parallel = threads > 1)
  list(lambda = found$glmnet.fit$lambda, beta = t(as.matrix(coef(found$glmnet.fit))))
}

# Forked workers each get one BLAS thread, from the environment that peers.py sets for these two.
workers <- if (threads > 1) threads else FALSE
if (threads > 1 && peer == "glmnet") doParallel::registerDoParallel(cores = threads)

run <- switch(package, stats = by_step, BranchGLM = by_branchglm, leaps = by_leaps,
              lmSubsets = by_lmselect, GA = by_ga, glmnet = by_glmnet)
seconds <- c()
while (length(seconds) < 7 && sum(seconds) < 2) {
  began <- Sys.time()
  answer <- suppressWarnings(run())
  seconds <- c(seconds, as.numeric(Sys.time() - began, units = "secs"))
}
version <- as.character(packageVersion(package))
jsonlite::write_json(c(answer, seconds = min(seconds), version = version), arguments[5], auto_unbox = TRUE, digits = NA)
