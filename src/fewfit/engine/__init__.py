"""Fitting and searching: arrays in, arrays out.

Throughout, `X` has shape (columns, rows), so that each column of the design is contiguous.
`X[0]` is the intercept and the other columns are scaled, and centred on their mean or, if wild
cells have dragged that away, on the bulk of their values.
"""
