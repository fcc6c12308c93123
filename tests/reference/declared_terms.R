# Writes declared_terms.json: `step` on formulas with a spline and interactions. Run from this folder.
library(splines)
rcs <- function(x) {
  knots <- quantile(x, c(0.05, 0.35, 0.65, 0.95))
  ns(x, knots = knots[2:3], Boundary.knots = knots[c(1, 4)])
}
searches <- function(data, formula, family) {
  full <- do.call(glm, list(formula, family, data, control = glm.control(1e-12, 100)))
  null <- update(full, . ~ 1)
  walks <- list(
    forward = step(null, formula(full), direction = "forward", trace = 0),
    backward = step(full, direction = "backward", trace = 0),
    stepwise = step(full, direction = "both", trace = 0)
  )
  lapply(walks, function(fit) list(moves = I(trimws(fit$anova$Step[-1])), deviance = deviance(fit)))
}
credit <- read.csv("../../data/german_credit.csv")
credit <- transform(credit, y = good_bad == "bad", checking = factor(checking), housing = factor(housing))
cars <- read.csv("../../data/toyota_corolla.csv")
jsonlite::write_json(list(
  german_credit = searches(credit, y ~ checking + duration + rcs(amount) + savings + age + housing + existcr +
    duration:age + checking:housing + checking:savings + age:existcr, binomial),
  toyota_corolla = searches(cars, log(Price) ~ rcs(Age_08_04) + KM + Fuel_Type + HP + Met_Color + Doors +
    KM:Fuel_Type + KM:HP + Met_Color:Doors, gaussian)
), "declared_terms.json", auto_unbox = TRUE, digits = NA, pretty = TRUE)
