"""Fitting and searching: arrays in, arrays out.

Throughout, `X` has shape (columns, rows), so that each column of the design is contiguous.
`X[0]` is the intercept and the other columns are centred and scaled.
"""
