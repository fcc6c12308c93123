"""Names for the fields of the search stack, shared by `branch_bound` and its kernel."""

# Whole numbers per depth: coefficients, free terms, next child, anchor's depth, term just removed,
# and the columns of the children visited so far.
SIZE, FREE, CURSOR, ANCHOR, REMOVED, LISTED = range(6)
# Real numbers per depth: a lower bound on the deviance, the Wald statistic since the anchor and,
# for an anchor, its deviance and its largest x'Vx.
LOWER, WALD, BASE, REACH = range(4)
# Why the kernel returned.
FINISHED, PAUSED, NEEDS_FIT = range(3)
