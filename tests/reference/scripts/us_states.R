study <- load_study("us_states.csv", "Life Exp", dropped = "State")
data <- study$data
rownames(data) <- read.csv("../../data/us_states.csv")$State
vars <- predictors(data)

skewed <- c("Population", "Illiteracy", "Area")
logged <- data
logged[skewed] <- log(data[skewed])
no_alaska <- rownames(data) != "AK"

stage <- function(d) {
  ranking <- function(method, sign) {
    r <- leaps::leaps(d[vars], d$y, method = method, nbest = 35)
    table <- data.frame(value = r[[method]], parameters = r$size)
    table$terms <- lapply(asplit(unname(r$which), 1), function(keep) I(vars[keep]))
    top(table, sign * table$value)
  }
  full <- fit_model(d, family = "gaussian")
  chosen <- fit_model(d, c("Population", "Murder", "HS Grad", "Frost"), "gaussian")
  list(adj_r2 = ranking("adjr2", -1), cp = ranking("Cp", 1), full = describe(full),
       hat = named(hatvalues(full)), cook = named(cooks.distance(full)), vif_full = named(car::vif(full)),
       chosen = describe(chosen), vif_chosen = named(car::vif(chosen)))
}

# Partial F tests. Each round first tries to drop the weakest term, then to add the strongest.
by_p_value <- function(terms, add, drop, level = 0.1) {
  path <- NULL
  p_values <- function(a) setNames(a$`Pr(>F)`, plain(rownames(a)))[-1]
  repeat {
    fit <- fit_model(data, terms, "gaussian")
    leaving <- if (drop && length(terms) > 0) p_values(drop1(fit, test = "F"))
    entering <- if (add && length(terms) < length(vars)) p_values(add1(fit, formula_of(vars), test = "F"))
    if (any(leaving > level)) {
      p <- leaving[which.max(leaving)]; sign <- "-"; terms <- setdiff(terms, names(p))
    } else if (any(entering < level)) {
      p <- entering[which.min(entering)]; sign <- "+"; terms <- c(terms, names(p))
    } else {
      return(list(terms = I(terms), path = path))
    }
    path <- rbind(path, data.frame(move = paste(sign, names(p)), p = unname(p)))
  }
}

list(spec = study$spec, logged = skewed,
     stages = list(all = stage(data), no_alaska = stage(data[no_alaska, ]),
                   log = stage(logged), log_no_alaska = stage(logged[no_alaska, ])),
     step = all_steps(data, "gaussian"),
     p_value = list(forward = by_p_value(character(), add = TRUE, drop = FALSE),
                    backward = by_p_value(vars, add = FALSE, drop = TRUE),
                    both_from_full = by_p_value(vars, add = TRUE, drop = TRUE),
                    both_from_null = by_p_value(character(), add = TRUE, drop = TRUE)),
     glmnet = lapply(alphas, function(a) glmnet_reference(as.matrix(data[vars]), data$y, "gaussian", a)))
