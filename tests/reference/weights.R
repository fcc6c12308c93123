# Writes weights.json: survey's svyglm and glmnet with sampling weights, on two example tables.
suppressMessages({library(survey); library(glmnet); library(jsonlite)})

case <- function(file, target, variables, family) {
  table <- read.csv(file.path("../../data", file), check.names = FALSE)
  y <- if (is.numeric(table[[target]])) table[[target]] else as.numeric(table[[target]] == "bad")
  # Heavier for every seventh row, and for low targets, so that the weights are informative.
  w <- (1 + (seq_along(y) - 1) %% 7)^2 * ifelse(y > mean(y), 1, 3)
  rows <- data.frame(table[variables], y = y, w = w)
  fit <- svyglm(reformulate(variables, "y"), svydesign(ids = ~1, weights = ~w, data = rows),
                family = if (family == "binomial") quasibinomial() else gaussian(),
                control = glm.control(epsilon = 1e-15, maxit = 100))
  folds <- (seq_along(y) - 1) %% 10 + 1
  X <- as.matrix(table[variables])
  grid <- glmnet(X, y, family, weights = w, alpha = 0.5)$lambda[1:40]
  path <- cv.glmnet(X, y, family = family, weights = w, alpha = 0.5, foldid = folds, lambda = grid, thresh = 1e-14)
  list(file = file, target = target, variables = variables, coefficients = unname(coef(summary(fit))),
       lambda = grid, cv_loss = path$cvm, cv_se = path$cvsd, penalised = as.vector(coef(path, s = grid[20])))
}

write_json(list(
  logistic = case("german_credit.csv", "good_bad", c("checking", "duration", "history", "amount", "age"), "binomial"),
  linear = case("toyota_corolla.csv", "Price", c("Age_08_04", "KM", "HP", "Doors", "Weight"), "gaussian")
), "weights.json", digits = NA, auto_unbox = TRUE)
