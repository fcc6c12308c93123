"""A sparse additive model with pairs, chosen by marginal likelihood. docs/methods.md has the maths.

Here `values[j]` is variable j: numbers with NaN for a gap, or the positions of levels.
"""
