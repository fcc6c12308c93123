# The current study. Edit it, then run `dvc repro`: only what an edit affects is rerun.

seed: 123                     # Decides the split, the resamples and every random search.

data:
  path: data/personal_loan.csv  # The table: CSV, Excel, Parquet, SPSS, Stata or SAS.
  target: Personal Loan       # The column to predict. Two values mean logistic regression.
  positive: '1'               # The class whose probability is modelled.
  # Numeric codes to treat as categories. Text always is.
  categorical: []
  # Columns to keep as numbers even if they look like identifiers, dates or codes.
  numeric: []
  # Columns to leave out.
  exclude: [ID, ZIP Code]
  # Variables that every model keeps.
  force: []
  # Variables, or a numeric target, to model by their natural logarithm.
  log: []
  # Numbers to model by a restricted cubic spline.
  splines: []
  # Pairs of variables whose product is a term: [[age, sex]].
  interactions: []
  # A category's baseline, in place of its first level: {region: North}.
  reference: {}
  min_level: null             # Pool a category's levels that have fewer training rows.
  # For additive and scorecard, the one way that a variable may move the prediction: {income: down}.
  monotone: {}
  counts: null                # A column of whole numbers: how many times each row occurs.
  weights: null               # A column of sampling weights, on any scale.
  prior: null                 # The population's share of positives, if the table's is another.
  id: null                    # The column that names each row.
  # Rows to leave out, by their value in the id column.
  drop_rows: []
  # More codes for a missing value: [-999] for all columns, or {smoker: [9]} for some.
  missing: []
  incomplete: fill            # Rows with a missing variable: fill or drop.
  sheet: null                 # The Excel sheet. Unset: the first visible one that has the target.
  encoding: null              # The character encoding, if detection fails.
  decimal: null               # The decimal mark. Unset: as the file shows it.

split:
  kind: head                  # random (stratified), head, group, time, rows, or none to train on every row.
  train: 1500                 # The training rows, as a count or a share.
  column: null                # For group and time: the column that holds them.
  rows: null                  # For rows: the training rows, counted from 1, as a list or as '1-5,8'.
  refit: false                # Also run the recommended method on all rows, as models/final.json.

resampling:
  kind: cv                    # cv, bootstrap or none. Every method is rerun whole in each resample.
  folds: 10                   # Folds, for cv.
  repeats: 1                  # Times to repeat those folds.
  bootstraps: 25              # Resamples, for bootstrap.

cutoff:
  rule: youden                # youden, accuracy, f1, cost, share or fixed. auto is cost if the costs differ, else youden.
  value: null                 # For the rule share, the share of rows to call positive. For fixed, the cutoff.
  cost_fp: 1.0                # The cost of calling a negative row positive.
  cost_fn: 1.0                # The cost of calling a positive row negative.

# The entries of methods to run.
run: [full, forward, backward, stepwise, exhaustive, ga, ridge, lasso, elastic_net, relaxed_lasso, additive, pca, isomap]

methods:  # Add an entry, say forward_bic, and list it under run.
  full:
    kind: full
  forward:
    kind: stepwise
    criterion: aic            # aic, bic or p_value; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    max_variables: null       # The most variables, forced ones included.
    direction: forward        # forward, backward or both.
    start: full               # Where a search in both directions starts: full or empty.
    p_enter: 0.1              # With p_value, a term enters below this level.
    p_remove: 0.1             # With p_value, a term leaves above this level.
    candidates: bounds        # exact fits every candidate move, for the record. The choice is the same.
  backward:
    kind: stepwise
    criterion: aic            # aic, bic or p_value; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    max_variables: null       # The most variables, forced ones included.
    direction: backward       # forward, backward or both.
    start: full               # Where a search in both directions starts: full or empty.
    p_enter: 0.1              # With p_value, a term enters below this level.
    p_remove: 0.1             # With p_value, a term leaves above this level.
    candidates: bounds        # exact fits every candidate move, for the record. The choice is the same.
  stepwise:
    kind: stepwise
    criterion: aic            # aic, bic or p_value; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    max_variables: null       # The most variables, forced ones included.
    direction: both           # forward, backward or both.
    start: full               # Where a search in both directions starts: full or empty.
    p_enter: 0.1              # With p_value, a term enters below this level.
    p_remove: 0.1             # With p_value, a term leaves above this level.
    candidates: bounds        # exact fits every candidate move, for the record. The choice is the same.
  exhaustive:
    kind: exhaustive
    criterion: aic            # aic or bic; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    max_variables: null       # The most variables, forced ones included.
    budget: 30.0              # Work allowed for the proof, in billions of multiply-adds.
    top: null                 # Subsets to rank, besides the best of each size. Unset: 10 in a study's final fit.
    ranking_budget: 10.0      # Work allowed for each of those two lists.
  ga:
    kind: genetic
    max_variables: null       # The most variables, forced ones included.
    fitness: f1               # aic, bic or cv (cross-validated deviance); f1 or auc for logistic; adj_r2 for linear.
    popsize: 50               # Subsets per generation.
    generations: 100          # The most generations.
    crossover: 0.5            # The chance that two parents swap genes.
    mutation: 0.01            # The chance that each gene flips.
    elitism: 2                # The best subsets that survive unchanged.
    selection: rank           # How parents are drawn: rank, tournament or roulette.
    patience: null            # Stop after this many generations without a gain. Unset: 10 with over 100 terms, else no limit.
    budget: 60.0              # Stop after this much work, in billions of multiply-adds.
    folds: 5                  # Folds for the cv fitness.
    fold_ids: null            # A fold number per training row, in place of random folds.
  ridge:
    kind: penalized
    alpha: 0.0                # The mix: 0 is ridge, 1 is lasso.
    rule: min                 # The penalty of least CV loss (min), or the largest within one standard error (1se).
    relax: false              # Refit each subset without a penalty.
    folds: 10                 # Folds that choose the penalty.
    fold_ids: null            # A fold number per training row, in place of random folds.
    lambdas: null             # Penalties to try, in place of glmnet's grid.
  lasso:
    kind: penalized
    alpha: 1.0                # The mix: 0 is ridge, 1 is lasso.
    rule: min                 # The penalty of least CV loss (min), or the largest within one standard error (1se).
    relax: false              # Refit each subset without a penalty.
    folds: 10                 # Folds that choose the penalty.
    fold_ids: null            # A fold number per training row, in place of random folds.
    lambdas: null             # Penalties to try, in place of glmnet's grid.
  elastic_net:
    kind: penalized
    alpha: 0.5                # The mix: 0 is ridge, 1 is lasso.
    rule: min                 # The penalty of least CV loss (min), or the largest within one standard error (1se).
    relax: false              # Refit each subset without a penalty.
    folds: 10                 # Folds that choose the penalty.
    fold_ids: null            # A fold number per training row, in place of random folds.
    lambdas: null             # Penalties to try, in place of glmnet's grid.
  relaxed_lasso:
    kind: penalized
    alpha: 1.0                # The mix: 0 is ridge, 1 is lasso.
    rule: min                 # The penalty of least CV loss (min), or the largest within one standard error (1se).
    relax: true               # Refit each subset without a penalty.
    folds: 10                 # Folds that choose the penalty.
    fold_ids: null            # A fold number per training row, in place of random folds.
    lambdas: null             # Penalties to try, in place of glmnet's grid.
  additive:
    kind: additive
    max_variables: null       # The most variables, forced ones included.
    max_pairs: 12             # The most pairs. With 0, every variable acts alone.
  pca:
    kind: pca
    criterion: aic            # aic or bic; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    variance: 0.95            # The share of variance that the components must exceed.
    components: null          # A number of components, in place of that share.
  isomap:
    kind: isomap
    criterion: aic            # aic or bic; for linear models also cp or adj_r2.
    penalty: null             # A penalty per coefficient, in place of AIC's 2 or BIC's ln n.
    components: 5             # Coordinates of the embedding.
    neighbors: 10             # Nearest rows that each row is joined to.
    max_rows: 400             # The most rows that the embedding is learned from.
  scorecard:
    kind: scorecard
    max_variables: null       # The most variables, forced ones included.
    max_bins: 6               # The most bins for a variable, besides one for its gaps.
    min_bin_share: 0.02       # The least share of the training rows in a bin. It also needs 10 rows.
    max_turns: 1              # How often a variable's points may turn from rising to falling, or back.
    base_score: 600           # The points of a row with the base odds.
    base_odds: 50.0           # Those odds, to 1, on the class that points favour.
    points_to_double: 20.0    # The points that double the odds.
    favours: commoner         # The class that more points make likelier: commoner, positive or negative.

compute:
  workers: null               # Threads or processes for the fits. Unset: one per core. Results do not depend on it.
  scheduler: null             # A Dask scheduler to run resamples on, such as tcp://127.0.0.1:8786.

tracking:
  enabled: true               # Whether to log to MLflow.
  experiment: fewfit          # The MLflow experiment.
  row_level: false            # Also log what describes single rows: influence, residuals and Isomap's points.
