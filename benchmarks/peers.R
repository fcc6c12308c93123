# Times one R peer: Rscript peers.R PEER TASK FOLDER
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]; task <- arguments[2]; folder <- arguments[3]
package <- sub(" .*", "", sub("^step$", "stats", peer))
if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) quit(status = 3)
data <- read.csv(file.path(folder, "table.csv"), stringsAsFactors = TRUE)
x <- model.matrix(y ~ ., data)[, -1]
y <- data$y
logistic <- all(y %in% 0:1)
family <- if (logistic) "binomial" else "gaussian"
variables <- setdiff(names(data), "y")

by_step <- function() {
  formula <- if (task == "forward") y ~ 1 else y ~ .
  start <- if (logistic) glm(formula, binomial, data) else lm(formula, data)
  fit <- step(start, list(lower = ~1, upper = reformulate(variables)), direction = task, trace = 0)
  list(terms = I(attr(terms(fit), "term.labels")))
}

by_branchglm <- function() {
  type <- if (task == "exhaustive") "switch branch and bound" else task
  found <- BranchGLM::VariableSelection(
    y ~ ., data, family, if (logistic) "logit" else "identity", method = sub(".* ", "", peer),
    type = type, showprogress = FALSE)
  beta <- coef(found)[-1, 1]
  list(terms = I(unique(variables[attr(model.matrix(y ~ ., data[1:2, ]), "assign")[-1][beta != 0]])))
}

by_leaps <- function() {
  list(by_size = leaps::regsubsets(x, y, nvmax = ncol(x), really.big = TRUE)$ress[-1, 1])
}

by_lmsubsets <- function() {
  if (task == "each size") return(list(by_size = unname(deviance(lmSubsets::lmSubsets(y ~ ., data)))))
  list(terms = I(setdiff(variable.names(lmSubsets::lmSelect(y ~ ., data, penalty = "AIC")), "(Intercept)")))
}

# As in fewfit, a subset is fitted only once.
by_ga <- function() {
  known <- new.env()
  f1 <- function(genes) {
    key <- paste(genes, collapse = "")
    if (is.null(known[[key]])) {
      called <- glm.fit(cbind(1, x[, genes == 1, drop = FALSE]), y, family = binomial())$fitted.values >= 0.5
      known[[key]] <- 2 * sum(y[called]) / (sum(y) + sum(called))
    }
    known[[key]]
  }
  found <- GA::ga("binary", f1, nBits = length(variables), popSize = 50, maxiter = 100, pcrossover = 0.5,
                  pmutation = 0.01, elitism = 2, seed = 123, monitor = FALSE)
  list(fitness = found@fitnessValue)
}

by_glmnet <- function() {
  found <- glmnet::cv.glmnet(x, y, family = family, foldid = rep_len(1:10, length(y)))
  list(lambda = found$glmnet.fit$lambda, beta = found$glmnet.fit, cv_loss = found$cvm)
}

run <- switch(package, stats = by_step, BranchGLM = by_branchglm, leaps = by_leaps,
              lmSubsets = by_lmsubsets, GA = by_ga, glmnet = by_glmnet)
# As `timed` in time_one.py.
seconds <- c()
while (length(seconds) < 8 && sum(seconds) < 1) {
  began <- Sys.time()
  answer <- suppressWarnings(run())
  seconds <- c(seconds, as.numeric(Sys.time() - began, units = "secs"))
}
if (package == "glmnet") answer$beta <- t(as.matrix(coef(answer$beta)))
answer$seconds <- median(if (length(seconds) > 1) seconds[-1] else seconds)
answer$version <- as.character(packageVersion(package))
jsonlite::write_json(answer, file.path(folder, "answer.json"), auto_unbox = TRUE, digits = NA)
