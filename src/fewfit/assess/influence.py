"""Residuals, influence and collinearity, by the formulas of R's `stats` and `car`.

Nothing is refitted: for logistic models these are one-step approximations.
"""

import numpy as np
from scipy import special

from fewfit.engine.weighting import rooted, weighted
from fewfit.model.inference import Inference
from fewfit.tabular import Table


class Influence:
    """`columns` holds one value per training row."""

    def __init__(self, inference: Inference) -> None:
        self._inference, y, eta = inference, inference.train.response, inference.eta
        rows, size, family = len(y), len(inference.estimated), inference.family
        weight, response = np.maximum(inference.weights, 1e-300), family.residuals(y, eta)
        pearson = weighted(response, inference.mass) / np.sqrt(weight)
        deviance = rooted(np.sign(response) * np.sqrt(family.row_deviances(y, eta)), inference.mass)
        whitened = (inference.covariance_root.T @ block for block in inference.weighted_blocks())
        hat = np.concatenate([np.einsum("ij,ij->j", block, block) for block in whitened])
        with np.errstate(all="ignore"):
            rest = np.where(hat < 1 - 1e-9, 1 - hat, np.nan)
            sigma = np.sqrt((inference.deviance - deviance**2 / rest) / (inference.rows - size - 1))
            self._pull = np.sqrt(weight) * deviance / (rest * sigma)
            self.columns = {
                "outcome": y.astype(int) if (y % 1 == 0).all() and np.abs(y).max() < 1e15 else y,
                "fitted": inference.fitted,
                "residual": response,
                "pearson": pearson,
                "deviance": deviance,
                "standardised": deviance / np.sqrt(inference.dispersion * rest),
                "hat": hat,
                "cook": pearson**2 * hat / (size * inference.dispersion * rest**2),
                "dffits": deviance * np.sqrt(hat) / (sigma * rest),
            }
        self.hat_limit = 2 * size / rows
        self.cook_limit = float(special.fdtri(size, rows - size, 0.5))
        self.high_leverage, self.high_cook = (
            hat > self.hat_limit,
            self.columns["cook"] > self.cook_limit,
        )

    def dfbetas(self, rows: np.ndarray) -> Table:
        """How far each row moves each coefficient, in standard errors and original units."""
        inference = self._inference
        kept, root = inference.estimated, inference.covariance_root
        mixed = np.vstack([inference.model.feature_units.mixtures[0][kept] @ root, root[1:]])
        shifts, errors = mixed @ root.T, np.linalg.norm(mixed, axis=1)
        moves = np.hstack([shifts @ block for _, block in inference.blocks(rows)])
        moves *= self._pull[rows] / errors[:, None]
        return {
            f"dfbetas {inference.names[index]}": move
            for index, move in zip(kept, moves, strict=True)
        }


def inflation(inference: Inference) -> Table:
    """Each term's generalised variance inflation (Fox and Monette, 1992); the VIF for one column."""
    model, kept = inference.model, inference.estimated[1:]
    if model.projection is None:
        names = model.encoding.names
        owners = model.encoding.starts.searchsorted(kept, side="right") - 1
    else:
        names, owners = model.features, kept - 1
    # Without the intercept, V and its inverse are products of the triangles' trailing blocks.
    root, factor = inference.covariance_root[1:, 1:], inference.information_root[1:, 1:]
    errors = np.linalg.norm(root, axis=1, keepdims=True)
    root, factor = root / errors, factor * errors
    covariance, information = root @ root.T, factor @ factor.T
    terms, widths = np.unique(owners, return_counts=True)
    # det(R_term) det(R_rest) / det(R) equals det(V_term) det((V^-1)_term).
    blocks = [np.ix_(owners == term, owners == term) for term in terms]
    gvif = np.array([abs(np.linalg.det(covariance[own] @ information[own])) for own in blocks])
    return {
        "term": [names[term] for term in terms],
        "gvif": gvif,
        "df": widths,
        "adjusted": gvif ** (0.5 / widths),
    }
