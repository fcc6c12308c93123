# Functions shared by the studies. Each study script ends in the list that becomes its JSON.

# Data ------------------------------------------------------------------------

# Returns the `spec` block and a frame of the predictors plus the response `y` (0/1 if binary).
load_study <- function(file, target, positive = NULL, categorical = NULL, dropped = NULL) {
  raw <- read.csv(file.path("..", "..", "data", file), check.names = FALSE, na.strings = "")
  data <- raw[setdiff(names(raw), c(target, dropped))]
  for (name in categorical) data[[name]] <- factor(data[[name]])
  spec <- list(file = file, target = target,
               family = if (is.null(positive)) "gaussian" else "binomial",
               positive = if (is.null(positive)) NA else positive,
               terms = I(names(data)), categorical = I(as.character(categorical)),
               dropped = I(as.character(dropped)))
  data$y <- if (is.null(positive)) raw[[target]] else as.integer(raw[[target]] == positive)
  list(spec = spec, data = data)
}

random_rows <- function(rows, seed) {
  set.seed(seed)
  sort(sample(rows, floor(0.7 * length(rows))))
}

# Models ----------------------------------------------------------------------

plain <- function(x) gsub("`", "", x)
named <- function(x) as.list(setNames(as.vector(x), plain(names(x))))
predictors <- function(data) setdiff(names(data), "y")
terms_of <- function(fit) I(plain(attr(terms(fit), "term.labels")))
formula_of <- function(terms) reformulate(c("1", sprintf("`%s`", terms)), "y")

# The data frame is embedded in the call so that step(), add1() and update() always find it.
fit_model <- function(data, terms = predictors(data), family = "binomial") {
  if (family == "gaussian") return(do.call("lm", list(formula_of(terms), data = data)))
  do.call("glm", list(formula_of(terms), family = "binomial", data = data,
                      control = glm.control(epsilon = 1e-12, maxit = 100)))
}

describe <- function(fit) {
  s <- summary(fit)
  table <- data.frame(plain(rownames(coef(s))), coef(s), row.names = NULL)
  names(table) <- c("name", "estimate", "se", "statistic", "p")
  extra <- if (inherits(fit, "glm")) list(null_deviance = fit$null.deviance) else
    list(r2 = s$r.squared, adj_r2 = s$adj.r.squared, sigma = s$sigma,
         extract_aic = extractAIC(fit)[2], extract_bic = extractAIC(fit, k = log(nobs(fit)))[2])
  c(list(terms = terms_of(fit), coefficients = table, n = nobs(fit), df_residual = df.residual(fit),
         deviance = deviance(fit), loglik = as.numeric(logLik(fit)), aic = AIC(fit), bic = BIC(fit)),
    extra)
}

# Selection -------------------------------------------------------------------

searches <- list(forward = c("null", "forward"), backward = c("full", "backward"),
                 both_from_full = c("full", "both"), both_from_null = c("null", "both"))
penalty <- function(criterion, n) if (criterion == "aic") 2 else log(n)

run_step <- function(data, search, criterion, family = "binomial") {
  start <- if (searches[[search]][1] == "full") predictors(data) else character()
  step(fit_model(data, start, family), scope = list(lower = ~1, upper = formula_of(predictors(data))),
       direction = searches[[search]][2], k = penalty(criterion, nrow(data)), trace = 0)
}

step_path <- function(fit) {
  a <- fit$anova
  list(terms = terms_of(fit),
       path = data.frame(move = plain(as.character(a$Step)), df_residual = a$`Resid. Df`,
                         deviance = a$`Resid. Dev`, criterion = a$AIC))
}

all_steps <- function(data, family = "binomial", report = step_path) {
  sapply(c("aic", "bic"), simplify = FALSE, function(criterion)
    sapply(names(searches), simplify = FALSE, function(search)
      report(run_step(data, search, criterion, family))))
}

# Every non-empty subset of `terms`, a factor counting as one term. `score(x, y)` gets the
# subset's design matrix and returns a named numeric vector.
all_subsets <- function(data, terms, score) {
  x <- model.matrix(formula_of(terms), data)
  sets <- lapply(seq_len(2^length(terms) - 1), function(i) which(intToBits(i) == 1))
  scores <- lapply(sets, function(s) score(x[, attr(x, "assign") %in% c(0, s)], data$y))
  table <- as.data.frame(do.call(rbind, scores))
  table$terms <- lapply(sets, function(s) I(terms[s]))
  table
}

top <- function(table, by, n = 10) {
  best <- head(table[order(by), ], n)
  rownames(best) <- NULL
  best
}

# Penalised regression --------------------------------------------------------

alphas <- c(ridge = 0, lasso = 1, enet = 0.5)

glmnet_reference <- function(x, y, family, alpha) {
  fit <- function(...) glmnet::glmnet(x, y, family = family, alpha = alpha, thresh = 1e-12, maxit = 1e7, ...)
  cv <- function(...) {
    r <- glmnet::cv.glmnet(x, y, family = family, alpha = alpha, thresh = 1e-12, maxit = 1e7,
                           foldid = rep_len(1:10, nrow(x)), ...)
    list(cvm = r$cvm, cvsd = r$cvsd, lambda_min = r$lambda.min, lambda_1se = r$lambda.1se,
         index_min = r$index[1], index_1se = r$index[2],
         coefficients_min = named(coef(r, s = "lambda.min")[, 1]),
         coefficients_1se = named(coef(r, s = "lambda.1se")[, 1]))
  }
  path <- fit()
  picks <- round(seq(2, length(path$lambda), length.out = 8))
  list(alpha = alpha, lambda = path$lambda, dev_ratio = path$dev.ratio, nonzero = path$df,
       points = lapply(picks, function(i)
         list(index = i, lambda = path$lambda[i], coefficients = named(coef(path)[, i]))),
       cv_shared_lambda = cv(lambda = path$lambda), cv_default = cv())
}

# Evaluation ------------------------------------------------------------------

probability <- function(fit, data) unname(predict(fit, data, type = "response"))

classify <- function(y, p, cutoff = 0.5) {
  hit <- p >= cutoff
  tp <- sum(hit & y == 1); fp <- sum(hit & y == 0); fn <- sum(!hit & y == 1); tn <- sum(!hit & y == 0)
  tpr <- tp / (tp + fn); tnr <- tn / (tn + fp)
  list(tn = tn, fp = fp, fn = fn, tp = tp, tpr = tpr, precision = tp / (tp + fp), tnr = tnr,
       accuracy = (tp + tn) / length(y), bcr = sqrt(tpr * tnr), f1 = 2 * tp / (2 * tp + fp + fn))
}

roc_of <- function(y, p) pROC::roc(y, p, levels = 0:1, direction = "<")
assess <- function(y, p) c(classify(y, p), auc = as.numeric(roc_of(y, p)$auc))
with_test <- function(fit, test) c(describe(fit), list(test = assess(test$y, probability(fit, test))))

cutoff_grid <- function(fit, data) {
  p <- probability(fit, data)
  lapply(3:7 / 10, function(cutoff) c(cutoff = cutoff, classify(data$y, p, cutoff)))
}

hosmer_lemeshow <- function(y, p, groups = 10) {
  breaks <- unique(quantile(p, 0:groups / groups, names = FALSE))
  bin <- findInterval(p, breaks, left.open = TRUE, rightmost.closed = TRUE)
  sums <- data.frame(rowsum(cbind(n = 1, observed = y, expected = p), bin), row.names = NULL)
  statistic <- with(sums, sum((observed - expected)^2 / (expected * (1 - expected / n))))
  df <- nrow(sums) - 2
  list(statistic = statistic, df = df, p = pchisq(statistic, df, lower.tail = FALSE),
       breaks = breaks, bins = sums)
}
