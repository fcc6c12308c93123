# R's step on one table with the target y: Rscript real_steps.R TABLE.csv FAMILY OUT.json
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = character())
everything <- reformulate(setdiff(names(table), "y"), "y")
found <- lapply(list(forward = y ~ 1, backward = everything), function(start) {
  environment(start) <- environment()
  first <- if (arguments[2] == "gaussian") lm(start, table) else
    suppressWarnings(glm(start, binomial, table, control = list(epsilon = 1e-11, maxit = 100)))
  direction <- if (length(all.vars(start)) == 1) "forward" else "backward"
  model <- suppressWarnings(step(first, everything, direction = direction, trace = 0))
  list(moves = I(as.character(model$anova$Step[-1])), aic = extractAIC(model)[2])
})
jsonlite::write_json(found, arguments[3], auto_unbox = TRUE, digits = 8)
